// Two recordings share one throttle, which runs at the higher of their rates. So one that asks for
// no events at all gets them while the other runs.
//
// Usage: recordings [FILE.jfr]     also writes the fast recording's events to a file
#include <heapling/heapling.h>
#include <heapling/writers.h>

#include <iostream>

using namespace heapling;

namespace {

RecordingOptions samples_at(std::string_view rate) {
  return RecordingOptions{}.enable(EventType::kAllocationSample, rate);
}

// Each is 128 KiB with its header, and so far too big for a TLAB.
void allocate_arrays(Mutator& m) {
  for (int i = 0; i < 100; ++i) m.make_array<std::byte>((128_KiB).count - 8);
}

void show(const char* name, const Recording& recording) {
  Bytes weight;
  for (const RecordedEvent& event : recording.events()) {
    weight += std::get<AllocationEvent>(event).weight;
  }
  std::cout << name << ": " << recording.events().size() << " events, weighing " << weight.count
            << " bytes\n";
}

}  // namespace

int main(int argc, char** argv) try {
  JfrWriter file{argc > 1 ? argv[1] : "/dev/null"};
  Heap heap{{.max_size = 64_MiB, .tlab = {.resize = false, .size = 2_KiB}}};

  Recording alone{heap, samples_at("0/s")};
  heap.run(allocate_arrays, "main");
  alone.stop();
  show("0/s alone", alone);

  Recording slow{heap, samples_at("0/s")};
  Recording fast{heap, samples_at("1/ns")};
  Recording to_file{heap, samples_at("1/ns"), file};
  heap.run(allocate_arrays, "main");
  to_file.stop();
  fast.stop();
  slow.stop();
  show("1/ns", fast);
  show("0/s beside it", slow);
  file.commit();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
