// Runs hide() in the middle of a real major cycle, with the store barrier's log and without.
#include <string>

#include "../verdict.h"
#include ANSWER

namespace {

bool leads_to_treasure(Ref<Node> node, int depth) {
  if (!node || depth == 0) return false;
  return node->is_treasure || leads_to_treasure(node->left, depth - 1) ||
         leads_to_treasure(node->right, depth - 1);
}

// Whether the treasure is still there after the cycle. Throws BrokenHeap if the marker missed it.
bool survives(Barrier broken) {
  Heap heap{{.max_size = 4_MiB, .verify = true, .schedule = 1, .broken_barrier = broken}};
  return heap.run([](Mutator& m) {
    Stepper steps{m};
    Root root{m, m.make<Node>(m.make<Node>(nullptr, nullptr, true))};
    steps.start(CycleKind::kMajor);
    steps.run_through(Phase::kInitMark);
    hide(m, root);
    steps.finish();
    return leads_to_treasure(root, 16);
  });
}

}  // namespace

int main() {
  Verdict verdict;
  const bool kept = survives(Barrier::kNone);
  verdict.add(kept, kept ? "with the barrier, the treasure survives"
                         : "the treasure is no longer reachable, so freeing it would be right");
  try {
    survives(Barrier::kSatb);
    verdict.add(false, "without the barrier, the marker loses nothing");
  } catch (const BrokenHeap& loss) {
    verdict.add(true, std::string{"without the barrier, it is lost:\n"} + loss.what());
  }
  return verdict.announce();
}
