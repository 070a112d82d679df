// Sort, around the merge sort of keys. A key is 32 bits that order as the element does, and then
// its place in the line. An int64 takes two rounds, its low half first. `earlier` is then the first
// round's result, and the second's places are those within it.
#include "strided/lines.cl"
#include "strided/ordering.h"

INLINE uint ordered_bits(int type, global uchar* at, bool is_second_round) {
  const uint sign = 1u << 31;
  if (type == TYPE_INT64)
    return is_second_round ? load_index(type, at) >> 32 ^ sign : load_index(type, at);
  if (type == TYPE_INT32) return load_index(type, at) ^ sign;
  const float value = load_value(type, at);
  const uint bits = as_uint(value), size = bits & ~sign;
  return isnan(value) ? UINT_MAX : bits & sign ? sign - size : sign + size;
}

#define FIND_ELEMENT()                                                           \
  const uint item = get_global_id(0);                                            \
  if (item >= job.items) return;                                                 \
  const uint line = quotient(item, job.length), first = line * job.length.value; \
  const int4 start = offsets_at(job.lines, line)
#define INDEX_AT(place) (earlier_buffer ? (uint)START(earlier)[first + (place)] : (place))

kernel void make_keys(const Ordering job, ANY(input), IN_AS(ulong, earlier), OUT_AS(ulong, keys)) {
  FIND_ELEMENT();
  const int offset = start.s0 + INDEX_AT(item - first) * job.along.of[0];
  const uint bits =
      ordered_bits(job.input_type, AT(job.input_type, input, offset), earlier_buffer != 0);
  START(keys)[item] = upsample(job.descending ? ~bits : bits, item - first);
}

kernel void give_indices(const Ordering job, IN_AS(ulong, earlier), IN_AS(ulong, keys),
                         ANY(indices)) {
  FIND_ELEMENT();
  const int offset = start.s1 + (item - first) * job.along.of[1];
  store_index(job.indices_type, AT(job.indices_type, indices, offset),
              INDEX_AT((uint)START(keys)[item]));
}
