// A mutator of your own, with every command and option:
//   custom_mutator run buffers --report buffers.html
#include <heapling/heapling.h>
#include <heapling/lab/main.h>

using namespace heapling;

class Buffers final : public Workload {
 public:
  Buffers(Mutator& m, const Share& share) : m_(m), last_(m, m.make_array<char>(share.size)) {}
  void request() override { last_ = m_.make_array<char>(last_->size()); }
  std::uint64_t finish() override { return last_->size(); }

 private:
  Mutator& m_;
  Root<Array<char>> last_;
};

int main(int argc, char** argv) {
  const Program buffers = program<Buffers>({.name = "buffers", .size = 4096, .requests = 100'000});
  return heapling::main(argc, argv, {.mutators = {buffers}});
}
