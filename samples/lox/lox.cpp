#include "lox.h"

#include <memory>

#include "interpreter.h"

namespace lox {
namespace {

// A request is one run of the whole script. The checksum is the FNV-1a hash of what it printed.
class Runs final : public Workload {
 public:
  Runs(Mutator& m, const Script& script, const Share& share, const Interpreter::Print& print)
      : interpreter_(m, script, share, [this, print](std::string_view line) {
          for (const unsigned char byte : line) checksum_ = (checksum_ ^ byte) * 0x100'0000'01B3;
          if (print) print(line);
        }) {}

  void request() override { interpreter_.run(); }
  std::uint64_t finish() override { return checksum_; }

 private:
  std::uint64_t checksum_ = 0xCBF2'9CE4'8422'2325;
  Interpreter interpreter_;
};

Program read(const std::string& path, const std::string& text) {
  const auto script = std::make_shared<const Script>(compile(path, text));
  return {.size_means = "what size() gives; 0 leaves it to the program",
          .size = 0,
          .min_size = 0,
          .requests = 1,
          .is_script = true,
          .start = [script](Heap&, const Work& work) -> SetUp {
            return [script, print = work.print](Mutator& m, const Share& share) {
              return std::make_unique<Runs>(m, *script, share, print);
            };
          }};
}

}  // namespace

FileKind file_kind() { return {".lox", "a program in Lox", read}; }

}  // namespace lox
