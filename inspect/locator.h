// locator.h: says what is at any address.
//
// The answer comes from comparing the address with half-open ranges. Only headers inside a region
// in use are ever read, so a wild address cannot fault.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <string>

#include "heapling/heap/object.h"
#include "heapling/support/units.h"

namespace heapling {

// An address in the heap is in several of these: kHeap, kYoung, kUsedTlab and kObject, say.
enum class Place : std::uint8_t {
  kUnknown,
  // The heap, and the kind of region.
  kHeap,
  kYoung,
  kOld,
  kFreeRegion,
  kHumongous,
  kCollectionSet,
  kUsedTlab,
  kFreeTlab,
  // What lies there.
  kObject,
  kFiller,
  kFreeSpace,
  // Roots. A handle slot that nobody holds is also kFreeSpace.
  kGlobalHandle,
  kWeakHandle,
  kLocalHandle,
  kThreadStack,
  kFiberStack,
  // Metadata and code.
  kTypeDescriptor,
  kInterpreter,
  kCode,
  kLibrary,
  // The parts of an interpreter or of code.
  kInstructions,
  kData,
  kReferences,
};

struct Location {
  struct Enclosing {
    const void* address = nullptr;  // of its header
    std::string type{};
    Bytes size{};
    Bytes offset{};
    std::string field{};              // ".left" or "[3]", if a reference is kept at that offset
    const void* forwardee = nullptr;  // its own address if it is self-forwarded
  };

  bool is(Place place) const { return places.contains(place); }
  // "0x7f…: " and the description; if verbose, with the bounds of what it lies in.
  std::string text(bool verbose = false) const;

  const void* address = nullptr;
  std::string shown_as{};
  std::set<Place> places{};
  std::string description{};
  std::string name{};                   // of the thread, type, code range or symbol
  std::span<const std::byte> bounds{};  // of the TLAB, region, stack, or range
  std::optional<std::size_t> region{};  // the first, of a humongous object's
  std::optional<Enclosing> object{};
};

// Tells the locator of an embedder's code for as long as it lives. Where ranges nest, the smallest
// answers, so register a blob and then its parts.
class CodeRange {
 public:
  // `kind` is kInterpreter or kCode; `part` is kInstructions, kData, kReferences or kUnknown.
  CodeRange(Place kind, std::string name, std::span<const std::byte> bytes,
            Place part = Place::kUnknown);
  CodeRange(const CodeRange&) = delete;
  CodeRange& operator=(const CodeRange&) = delete;
  ~CodeRange();

  const Place kind;
  const std::string name;
  const std::span<const std::byte> bytes;
  const Place part;
};

namespace core {

struct HeapView;

// Under a schedule it is an offset into the heap, which is the same on every run.
std::string address_text(const HeapView& heap, const void* address);
// In a pause.
// `below` is an object that starts at or before the address, if one is known. It shortens the walk.
Location locate(const HeapView& heap, const void* address, Object below = {});

}  // namespace core
}  // namespace heapling
