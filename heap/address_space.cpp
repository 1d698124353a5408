#include "heapling/heap/address_space.h"

#include "heapling/support/platform/reservations.h"
#include "heapling/support/platform/sanitizers.h"

namespace heapling::core {

constinit AddressSpace address_space;

// The start of the range is left out, so that following a null reference faults.
Reservation::Reservation(Bytes size)
    : begin_(offset_of(
          reserve_within({address_of(words_in(kMaxRegionSize)), kMaxHeapSize.count}, size))),
      size_(words_in(size)) {}

Reservation::~Reservation() {
  set_state(begin_, size_, 0);
  set_addressable(bytes().data(), bytes().size(), true);
  unreserve(bytes());
}

}  // namespace heapling::core
