// Lets another thread act before each step of the barrier in turn, and looks at what is left.
#include <cstdint>
#include <string>

#include "../verdict.h"
#include ANSWER

namespace {

enum class Rival : std::uint8_t { kIdle, kCopies, kStores };

struct Race {
  bool interrupted = false;  // the barrier had that many steps
  const char* fault = nullptr;
};

Race race(Rival rival, int turn) {
  Object original{.in_collection_set = true, .contents = 7};
  Object newer;
  Shared slot;
  slot.store(&original);

  Object* rivals_version = nullptr;
  int steps = 0;
  before_each_step = [&] {
    if (++steps != turn) return;  // the rival's own steps count on from here
    if (rival == Rival::kStores) slot.store(&newer);
    if (rival != Rival::kCopies) return;
    original.forwardee.compare_and_swap(nullptr, copy_of(&original));
    rivals_version = original.forwardee.load();
  };
  Object* const got = load_barrier(slot);
  const bool interrupted = steps >= turn;
  before_each_step = [] {};

  const bool stored = interrupted && rival == Rival::kStores;
  if (stored && slot.load() != &newer) return {true, "its store is undone"};
  if (stored && got == &newer) return {true};
  if (got == nullptr || got->in_collection_set || got->contents != original.contents) {
    return {interrupted, "the barrier returns no copy of the object"};
  }
  if (got != original.forwardee.load() || (rivals_version != nullptr && rivals_version != got)) {
    return {interrupted, "there are two versions of the object"};
  }
  return {interrupted, stored || slot.load() == got ? nullptr : "the slot is not healed"};
}

void try_rival(Verdict& verdict, Rival rival, const std::string& name) {
  for (int turn = 1;; ++turn) {
    const auto [interrupted, fault] = race(rival, turn);
    if (fault != nullptr) {
      return verdict.add(false, fmt::format("{} before your step {}: {}", name, turn, fault));
    }
    if (!interrupted) return verdict.add(true, name + " before any step");
  }
}

}  // namespace

int main() {
  Verdict verdict;
  try_rival(verdict, Rival::kIdle, "nothing happens");
  try_rival(verdict, Rival::kCopies, "another thread copies the object");
  try_rival(verdict, Rival::kStores, "another thread stores in the slot");
  return verdict.announce();
}
