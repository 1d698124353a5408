// Headers, slots, mark bits and TLABs, on bare memory.
#include "catch.h"
#include "heapling/heap/mark_bitmap.h"
#include "heapling/heap/tlab.h"
#include "heapling/heap/type.h"

namespace heapling::core {
namespace {

TEST_CASE("the first thread to forward an object decides where it lives") {
  const Reservation memory{512_KiB};
  const Header header = Header::of(7, Shape::kPlain, 17);
  const Object original{memory.begin()};
  const Object first{memory.begin() + 10};
  for (const Object object : {original, first}) object.initialize(header);
  bool won = false;
  CHECK(original.forward_to(first, header, won) == first);
  CHECK(won);
  CHECK(original.forward_to(original, header, won) == first);
  CHECK(!won);
  CHECK(original.words() == 4);
  CHECK(original.header().type() == 7);
}

TEST_CASE("healing a tagged slot leaves an immediate with the same lower half alone") {
  std::uint64_t bits = 1234;
  const TaggedSlot slot{&bits};
  CHECK(!slot.target());
  slot.heal({1234}, {99});
  CHECK(bits == 1234);
  slot.store(slot.encode({1234}));
  slot.heal({1234}, {99});
  CHECK(slot.target() == Object{99});
}

TEST_CASE("the bitmap finds each mark, across its words, and none beyond the end") {
  const Reservation memory{512_KiB};
  MarkBitmap bitmap{memory};
  const Offset base = memory.begin();
  for (const Offset at : {63U, 64U, 300U}) CHECK(bitmap.mark({base + at}));
  CHECK(!bitmap.mark({base + 64}));
  CHECK(bitmap.next_marked(base, base + 1000) == base + 63);
  CHECK(bitmap.next_marked(base + 64, base + 1000) == base + 64);
  CHECK(bitmap.next_marked(base + 65, base + 1000) == base + 300);
  CHECK(bitmap.next_marked(base + 65, base + 290) == base + 290);
}

TEST_CASE("a TLAB stops at its limit, and its tail becomes a filler") {
  const Reservation memory{512_KiB};
  Tlab tlab;
  tlab.refill({memory.begin(), memory.begin() + Words{100}}, 100);
  tlab.set_end(80_B);
  Object object;
  CHECK(tlab.try_allocate(9, object));
  CHECK(!tlab.try_allocate(1, object));
  CHECK(tlab.retire() == bytes_in(91));
  CHECK(tlab.position() == 72_B);
  CHECK(Object{memory.begin() + 9}.header().type() == Header::kFiller);
  CHECK(Object{memory.begin() + 9}.words() == 91);
}

TEST_CASE("a TLAB keeps its size and its count as it moves from hole to hole") {
  const Reservation memory{512_KiB};
  const Words base = memory.begin();
  Tlab tlab;
  tlab.refill({base, base + 10}, 100);
  tlab.allocate_from_tail(7);
  CHECK(tlab.leave_tail().size() == 3);
  tlab.move_to({base + 50, base + 70});
  CHECK(tlab.allocate_from_tail(5).offset == base + 50);
  CHECK(tlab.position() == bytes_in(12));
  CHECK(tlab.retire() == bytes_in(88));
  CHECK(tlab.statistics.refills == 1);
  CHECK(tlab.statistics.received == bytes_in(100));
  CHECK(Object{memory.begin() + 55}.words() == 15);
}

TEST_CASE("ranges of the bitmap are marked, unmarked and counted to the word") {
  const Reservation memory{512_KiB};
  const Offset base = memory.begin();
  const Offset first = base + GENERATE(0U, 1U, 63U, 64U);
  const Offset end = first + GENERATE(2U, 63U, 64U, 65U, 200U);
  MarkBitmap bitmap{memory};
  bitmap.mark_words({first, end});
  CHECK(bitmap.next_marked(base, base + 512) == first);
  CHECK(bitmap.next_unmarked(first, base + 512) == end);
  CHECK(bitmap.count({base, base + Words{512}}) == end - first);
  bitmap.unmark_words({first + Words{1}, end});
  CHECK(bitmap.count({base, base + Words{512}}) == 1);
}

}  // namespace
}  // namespace heapling::core
