#include "heapling/runtime/locator.h"

#include <dlfcn.h>
#include <fmt/format.h>

#include <map>
#include <mutex>
#include <stdexcept>

#include "heapling/gc/collector.h"
#include "heapling/runtime/heap_walk.h"
#include "heapling/runtime/root.h"
#include "heapling/sampler/stack.h"

namespace heapling {
namespace {

using Range = std::span<const std::byte>;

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

CodeRange::CodeRange(Place range_kind, std::string range_name, Range range, Place range_part)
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

Range range_of(Stretch stretch) { return {address_of(stretch.begin), address_of(stretch.end)}; }

// Each test returns whether it has described the address.
class Locator {
 public:
  Locator(Collector& gc, const void* address)
      : gc_(gc), found_{.address = address, .shown_as = address_text(gc, address)} {}

  Location run() {
    if (!(in_heap() || in_table(gc_.roots.globals, Place::kGlobalHandle, "strong global") ||
          in_table(gc_.roots.weaks, Place::kWeakHandle, "weak global") || in_types() || in_code() ||
          in_stacks() || in_library())) {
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
  bool within(Range range) const { return offset_in(range.data()) < range.size(); }

  void say(Place place, const std::string& words) {
    found_.places.insert(place);
    found_.description += words;
  }

  bool in_heap() {
    if (!within(gc_.regions.reservation().bytes())) return false;
    found_.places.insert(Place::kHeap);
    const Region* region = &gc_.regions.of(offset_of(found_.address));
    while (region->use == Region::Use::kContinuation) --region;
    found_.region = region - gc_.regions.all().data();
    if (region->use == Region::Use::kFree) {
      say(Place::kFreeRegion, fmt::format("free region {}", *found_.region));
      found_.bounds = range_of({region->begin, region->begin + gc_.regions.region_words()});
      return true;
    }
    found_.bounds = range_of({region->begin, region->end});
    find_object(*region);
    found_.description += ", in ";
    find_tlab();
    if (region->humongous()) say(Place::kHumongous, "humongous ");
    if (region->old()) {
      say(Place::kOld, fmt::format("old region {}", *found_.region));
    } else {
      say(Place::kYoung, fmt::format("young region {} of age {}", *found_.region, region->age));
    }
    if ((region->state() & state::kCollectionSet) != 0) {
      say(Place::kCollectionSet, ", in the collection set");
    }
    if ((region->state() & state::kSnapshot) != 0) found_.description += ", in the snapshot";
    return true;
  }

  void find_tlab() {
    for (const MutatorState* thread : gc_.safepoint.threads()) {
      const Range tlab = range_of({thread->tlab.used().begin, thread->tlab.tail().end});
      if (!within(tlab)) continue;
      const bool used = within(range_of(thread->tlab.used()));
      found_.name = thread->totals.name;
      found_.bounds = tlab;
      say(used ? Place::kUsedTlab : Place::kFreeTlab,
          fmt::format("the {} part of the TLAB of thread {}, in ", used ? "used" : "free",
                      found_.name));
    }
  }

  // Walks the region from its start, stepping over the unused ends of buffers.
  void find_object(const Region& region) {
    std::map<Words, Words> holes{{region.used_end(), region.end}};
    const auto add_hole = [&](Stretch hole) {
      if (hole && hole.begin < region.used_end()) holes[hole.begin] = hole.end;
    };
    for (const MutatorState* thread : gc_.safepoint.threads()) add_hole(thread->tlab.tail());
    gc_.for_each_tracer(
        [&](Tracer& tracer) { std::ranges::for_each(tracer.copy_buffers, add_hole); });

    std::ranges::for_each(gc_.cycles.pause_tracer().copy_buffers, add_hole);

    for (Words at = region.begin, next = 0;; at = next) {
      const Object object{static_cast<Offset>(at)};
      const bool is_hole = holes.contains(at);
      if (!is_hole && !is_sound(gc_, object))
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
    for_each_slot(version, [&](auto slot) {
      const std::size_t at = reinterpret_cast<std::byte*>(slot.address) - version.payload();
      if (offset_in(object.payload() + at) < sizeof(*slot.address))
        it.field = slot_name(header, at);
    });
    say(Place::kObject, fmt::format("{}{} at offset {} of {} bytes", it.type, it.field,
                                    it.offset.count, it.size.count));
    if (header.kept()) found_.description += ", forwarded to itself";
    if (header.forwarded()) {
      found_.description += ", forwarded to " + address_text(gc_, it.forwardee);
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
    for_each_local_root(gc_, [&](Range place, Object /*target*/, const RootStack& stack) {
      if (!within(place)) return;
      owner = &stack;
      say(Place::kLocalHandle, "a local handle of " + owner_name(stack));
    });
    gc_.roots.stacks.for_each([&](const RootStack& stack) {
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

  Collector& gc_;
  Location found_;
};

}  // namespace

std::string address_text(Collector& gc, const void* address) {
  if (!gc.scheduler.deterministic() || address == nullptr) return fmt::format("{}", address);
  if (!gc.regions.contains(address)) return "outside the heap";
  const std::byte* heap = gc.regions.reservation().bytes().data();
  return fmt::format("+{:#x}", static_cast<const std::byte*>(address) - heap);
}

Location locate(Collector& gc, const void* address) { return Locator{gc, address}.run(); }

}  // namespace core
}  // namespace heapling
