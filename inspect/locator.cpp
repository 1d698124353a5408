#include "heapling/inspect/locator.h"

#include <dlfcn.h>
#include <fmt/format.h>

#include <map>
#include <mutex>
#include <stdexcept>

#include "heapling/inspect/heap_walk.h"
#include "heapling/sampler/stack.h"

namespace heapling {
namespace {

using Memory = std::span<const std::byte>;

// Process-wide, as code is.
struct CodeRegistry {
  std::mutex mutex;
  std::set<const CodeRange*> ranges;
};

CodeRegistry& code_registry() {
  static auto* const kRegistry = new CodeRegistry;  // outlives ranges that are static objects
  return *kRegistry;
}

const char* name_of_part(Place part) {
  if (part == Place::kInstructions) return "the instructions";
  if (part == Place::kData) return "the data";
  return part == Place::kReferences ? "the embedded references" : nullptr;
}

}  // namespace

CodeRange::CodeRange(Place range_kind, std::string range_name, Memory range, Place range_part)
    : kind(range_kind), name(std::move(range_name)), bytes(range), part(range_part) {
  if ((kind != Place::kInterpreter && kind != Place::kCode) ||
      (part != Place::kUnknown && name_of_part(part) == nullptr)) {
    throw std::invalid_argument{
        "a CodeRange is kInterpreter or kCode, and its part kInstructions, kData or kReferences"};
  }
  const std::scoped_lock guard{code_registry().mutex};
  code_registry().ranges.insert(this);
}

CodeRange::~CodeRange() {
  const std::scoped_lock guard{code_registry().mutex};
  code_registry().ranges.erase(this);
}

std::string Location::text(bool verbose) const {
  std::string text = fmt::format("{}: {}", shown_as, description);
  if (!verbose || bounds.empty()) return text;
  return text + fmt::format(", within [{}, {})", static_cast<const void*>(bounds.data()),
                            static_cast<const void*>(bounds.data() + bounds.size()));
}

namespace core {
namespace {

Memory memory_of(Range range) { return {address_of(range.begin), address_of(range.end)}; }

// Each test returns whether it has described the address.
class Locator {
 public:
  Locator(const HeapView& heap, const void* address, Object below)
      : heap_(heap),
        below_(below),
        found_{.address = address, .shown_as = address_text(heap, address)} {}

  Location run() {
    if (!(in_heap() || in_table(heap_.roots.globals, Place::kGlobalHandle, "strong global") ||
          in_table(heap_.roots.weaks, Place::kWeakHandle, "weak global") || in_types() ||
          in_code() || in_stacks() || in_library())) {
      say(Place::kUnknown, "unknown");
    }
    return found_;
  }

 private:
  // Unsigned, so that an address below the range is far beyond it.
  std::size_t offset_in(const void* start) const {
    return reinterpret_cast<std::uintptr_t>(found_.address) -
           reinterpret_cast<std::uintptr_t>(start);
  }
  bool within(Memory range) const { return offset_in(range.data()) < range.size(); }

  void say(Place place, const std::string& words) {
    found_.places.insert(place);
    found_.description += words;
  }

  bool in_heap() {
    if (!heap_.collector.memory().contains(found_.address)) return false;
    const Offset place = offset_of(found_.address);
    const Extent extent = heap_.collector.extent_at(place);
    found_.places.insert(Place::kHeap);
    found_.region = extent.region;
    found_.bounds = memory_of(extent.bounds);
    if (extent.free) {
      say(Place::kFreeRegion, extent.name);
      return true;
    }
    find_object(heap_.collector.objects_at(place));
    found_.description += ", in ";
    find_tlab();
    if (extent.humongous) say(Place::kHumongous, "humongous ");
    say(extent.old ? Place::kOld : Place::kYoung, extent.name);
    if ((state_at(place) & state::kCollectionSet) != 0) {
      say(Place::kCollectionSet, ", in the collection set");
    }
    if ((state_at(place) & state::kSnapshot) != 0) found_.description += ", in the snapshot";
    return true;
  }

  void find_tlab() {
    for (const MutatorState* thread : heap_.safepoint.threads()) {
      const Memory tlab = memory_of({thread->tlab.used().begin, thread->tlab.tail().end});
      if (!within(tlab)) continue;
      const bool used = within(memory_of(thread->tlab.used()));
      found_.name = thread->totals.name;
      found_.bounds = tlab;
      say(used ? Place::kUsedTlab : Place::kFreeTlab,
          fmt::format("the {} part of the TLAB of thread {}, in ", used ? "used" : "free",
                      found_.name));
    }
  }

  // Walks from the nearest start that it knows, stepping over the unused ends of buffers.
  void find_object(Range objects) {
    const Offset place = offset_of(found_.address);
    if (!objects.contains(place)) return say(Place::kFreeSpace, "free space");
    if (objects.contains(below_.offset)) objects.begin = below_.offset;
    std::map<Words, Words> holes;
    for (const Range buffer : heap_.collector.unused_buffers()) {
      if (buffer) holes[buffer.begin] = buffer.end;
    }
    for (const MutatorState* thread : heap_.safepoint.threads()) {
      if (const Range tail = thread->tlab.tail()) holes[tail.begin] = tail.end;
      if (thread->tlab.used().contains(place)) objects = thread->tlab.used();
    }

    for (Words at = objects.begin, next = 0;; at = next) {
      const Object object{static_cast<Offset>(at)};
      const bool is_hole = holes.contains(at);
      if (!is_hole && !is_sound(heap_.collector, object))
        return say(Place::kHeap, "memory that is not parsable");
      next = is_hole ? holes[at] : at + object.words();
      if (offset_of(found_.address) >= next) continue;
      if (is_hole) return say(Place::kFreeSpace, "free space");
      if (object.header().type() == Header::kFiller) return say(Place::kFiller, "a filler");
      return describe(object);
    }
  }

  void describe(Object object) {
    const Header header = object.header();
    const Object forwardee = object.forwardee(header);
    Location::Enclosing& it = found_.object.emplace(
        Location::Enclosing{.address = object.address(),
                            .type = type_of(header.type()).name,
                            .size = bytes_in(object.words()),
                            .offset = {offset_in(object.address())},
                            .forwardee = forwardee ? forwardee.address() : nullptr});
    const Object version = forwardee ? forwardee : object;
    const Header layout = version.header();
    const auto name_if_there = [&](auto slot) {
      const std::size_t at = reinterpret_cast<std::byte*>(slot.address) - version.payload();
      if (offset_in(object.payload() + at) < sizeof(*slot.address))
        it.field = slot_name(header, at);
    };
    if (layout.shape() == Shape::kFields) {
      for_each_field(version, layout, name_if_there);
    } else if (const std::size_t at = offset_in(object.payload());
               layout.shape() != Shape::kPlain && at < layout.payload()) {
      const std::size_t index = element_count(Header::of(0, layout.shape(), at));
      for_each_element(version, layout.shape(), index, index + 1, name_if_there);
    }
    say(Place::kObject, fmt::format("{}{} at offset {} of {} bytes", it.type, it.field,
                                    it.offset.count, it.size.count));
    if (header.self_forwarded()) found_.description += ", forwarded to itself";
    if (header.forwarded()) {
      found_.description += ", forwarded to " + address_text(heap_, it.forwardee);
    }
  }

  bool in_table(HandleTable& table, Place place, const char* kind) {
    const std::optional<bool> held = table.is_held(found_.address);
    if (!held) return false;
    say(place, fmt::format("a {} handle", kind));
    if (!*held) say(Place::kFreeSpace, " slot that is free");
    return true;
  }

  bool in_types() {
    for (TypeId id = 0, count = type_count(); id < count; ++id) {
      if (offset_in(&type_of(id)) >= sizeof(TypeDescriptor)) continue;
      found_.name = type_of(id).name;
      say(Place::kTypeDescriptor, "the descriptor of type " + found_.name);
      return true;
    }
    return false;
  }

  bool in_code() {
    const std::scoped_lock guard{code_registry().mutex};
    const CodeRange* best = nullptr;
    for (const CodeRange* range : code_registry().ranges) {
      if (!within(range->bytes)) continue;
      if (best == nullptr || range->bytes.size() < best->bytes.size()) best = range;
    }
    if (best == nullptr) return false;
    found_.name = best->name;
    found_.bounds = best->bytes;
    if (const char* part = name_of_part(best->part)) say(best->part, std::string{part} + " of ");
    say(best->kind, fmt::format("{} {}, at offset {}",
                                best->kind == Place::kCode ? "code" : "interpreter fragment",
                                best->name, offset_in(best->bytes.data())));
    return true;
  }

  bool in_stacks() {
    const RootStack* owner = nullptr;
    for_each_local_root(heap_.roots, [&](const Reference& root) {
      // A Root is a pointer and then its link, which begins with the slot.
      const auto* slot = static_cast<const std::byte*>(root.slot.address);
      if (!within(root.slot.tagged ? Memory{slot, kWordSize}
                                   : Memory{slot - sizeof(void*), slot + sizeof(RootLink)}))
        return;
      owner = root.stack;
      say(Place::kLocalHandle, "a " + root_name(owner));
    });
    heap_.roots.stacks.for_each([&](const RootStack& stack) {
      if (stack.owner == nullptr || !within(stack.memory) || !found_.bounds.empty()) return;
      found_.bounds = stack.memory;
      say(stack.fiber ? Place::kFiberStack : Place::kThreadStack,
          owner != nullptr ? "" : "the stack of " + owner_name(stack));
      if (owner == nullptr) owner = &stack;
    });
    if (owner != nullptr) found_.name = owner->owner->totals.name;
    return owner != nullptr;
  }

  bool in_library() {
    Dl_info info{};
    if (dladdr(found_.address, &info) == 0) return false;
    const bool named = info.dli_sname != nullptr;
    found_.name = named ? function_name(info.dli_sname) : info.dli_fname;
    say(Place::kLibrary,
        fmt::format("{} + {:#x}", found_.name, offset_in(named ? info.dli_saddr : info.dli_fbase)));
    return true;
  }

  const HeapView& heap_;
  Object below_;
  Location found_;
};

}  // namespace

std::string address_text(const HeapView& heap, const void* address) {
  if (!heap.scheduler.deterministic() || address == nullptr) return fmt::format("{}", address);
  if (!heap.collector.memory().contains(address)) return "outside the heap";
  const std::byte* first = heap.collector.memory().bytes().data();
  return fmt::format("+{:#x}", static_cast<const std::byte*>(address) - first);
}

Location locate(const HeapView& heap, const void* address, Object below) {
  return Locator{heap, address, below}.run();
}

}  // namespace core
}  // namespace heapling
