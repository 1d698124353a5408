// For libFuzzer: any text compiles or is refused, and what compiles runs briefly on a small heap.
#include "lox/interpreter.h"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace heapling;
  static Heap& heap = *new Heap{{.max_size = 4_MiB, .heuristics = Heuristics::kPassive}};
  try {
    const lox::Script script = lox::compile("fuzz.lox", {data, size});
    heap.run([&](Mutator& m) {
      const Share briefly{.is_over = [asked = 0]() mutable { return ++asked > 16; }};
      lox::Interpreter{m, script, briefly, [](std::string_view) {}}.run();
    });
  } catch (const CompileError&) {
  } catch (const lox::Fault&) {
  } catch (const CutShort&) {
  } catch (const OutOfMemory&) {
  }
  return 0;
}
