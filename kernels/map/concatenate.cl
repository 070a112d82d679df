// Copies many tensors into one, or back. A group takes a stretch of one part.
#include "lib/tensor.cl"
#include "map/concatenate.h"

// clang-format off
#define EACH_PART(DO) \
  DO(0) DO(1) DO(2) DO(3) DO(4) DO(5) DO(6) DO(7) DO(8) DO(9) DO(10) DO(11) DO(12) DO(13) DO(14) \
  DO(15) DO(16) DO(17) DO(18) DO(19) DO(20) DO(21) DO(22) DO(23) DO(24) DO(25) DO(26) DO(27)     \
  DO(28) DO(29) DO(30) DO(31)
// clang-format on
#define DECLARE(i) , OUT(part_##i)
#define CONSIDER(i) consider(&own, parts.sizes[i], parts.padded_size, START(part_##i));

// The search for a group's part, which goes through them all.
typedef struct {
  global Element *part, *in_whole;
  uint size, room;
  int group;  // counted from the part's first
} Own;

INLINE void consider(Own* own, uint size, uint padded_size, global Element* part) {
  const int groups = (own->room + ELEMENTS_IN_A_GROUP - 1) / ELEMENTS_IN_A_GROUP;
  if (own->group >= groups)
    *own =
        (Own){part, own->in_whole + own->room, size, max(size, padded_size), own->group - groups};
}

kernel void concatenate(const Parts parts, int splits, OUT(whole) EACH_PART(DECLARE)) {
  enum { AT_ONCE = 4 };
  Own own = {0, START(whole), 0, 0, get_group_id(0)};
  EACH_PART(CONSIDER)
  global const Element* from = splits ? own.in_whole : own.part;
  global Element* to = splits ? own.part : own.in_whole;
  const uint begin = own.group * ELEMENTS_IN_A_GROUP, items = get_local_size(0);
  const uint end = min(begin + ELEMENTS_IN_A_GROUP, splits ? own.size : own.room);
  for (uint first = begin + get_local_id(0); first < end; first += AT_ONCE * items) {
    Element values[AT_ONCE];
#pragma unroll
    for (int i = 0; i < AT_ONCE; ++i) values[i] = from[min(first + i * items, own.size - 1)];
#pragma unroll
    for (int i = 0; i < AT_ONCE; ++i) {
      const uint at = first + i * items;
      if (at < end) to[at].stored = at < own.size ? values[i].stored : 0;
    }
  }
}
