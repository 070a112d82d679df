// Gathers, and scatters. A scatter's indices are sorted first, so that one work-item takes all that
// go to a place, in their order.
//   INPUT_TYPE, OUTPUT_TYPE
#include "strided/indexing.h"
#include "strided/indices.cl"
#include "strided/lines.cl"

typedef struct {
  int4 at, across;
  int length;
} Share;

INLINE Share share_of(const Indexing job) {
  uint index = get_global_id(0);
  const int column = next_digit(&index, job.lines) * WIDTH;
  const int4 across = as_vector(job.across);
  return (Share){offsets_at(job.outer, index) + column * across, across,
                 min(WIDTH, job.length - column)};
}

INLINE void put_line(const Indexing job, const Line line, Vector values) {
  store_line(OUTPUT_TYPE, line, job.accumulate ? load_line(OUTPUT_TYPE, line) + values : values);
}

kernel void gather(const Indexing job, ANY(input), ANY(indices), ANY(output),
                   OUT_AS(BadIndex, report)) {
  if (get_global_id(0) >= job.items) return;
  const Share share = share_of(job);
  const Line input = {AT(INPUT_TYPE, input, share.at.s0), share.across.s0, share.length};
  const Line indices = {AT(job.axis.type, indices, share.at.s1), share.across.s1, share.length};
  Vector values = 0;
  if (indices.step == 0) {
    const int place = place_of(job.axis, indices.start, report_buffer);
    const Line named = {element_at(INPUT_TYPE, input.start, place * job.axis.step), input.step,
                        input.length};
    if (place >= 0) values = load_line(INPUT_TYPE, named);
  } else {
    Value each[WIDTH];
#pragma unroll
    for (int i = 0; i < WIDTH; ++i) {
      const int place = place_of(job.axis, element_of(job.axis.type, indices, i), report_buffer);
      global uchar* at =
          element_at(INPUT_TYPE, element_of(INPUT_TYPE, input, i), place * job.axis.step);
      each[i] = place >= 0 ? load_value(INPUT_TYPE, at) : 0;
    }
    values = PASTE(vload, WIDTH)(0, each);
  }
  put_line(job, (Line){AT(OUTPUT_TYPE, output, share.at.s2), share.across.s2, share.length},
           values);
}

// A key is a place, and then the position of the index that names it.
INLINE int place_in(ulong key) { return key >> 32; }

kernel void make_keys(const Indexing job, ANY(indices), OUT_AS(ulong, keys),
                      OUT_AS(BadIndex, report)) {
  if (get_global_id(0) >= job.items) return;
  const int4 at = offsets_at(job.outer, get_global_id(0));
  const int place = place_of(job.axis, AT(job.axis.type, indices, at.s0), report_buffer);
  START(keys)[at.s1] = upsample(place == job.axis.skipped ? UINT_MAX : (uint)place, (uint)at.s3);
}

// The first of the keys with one place takes them all.
kernel void scatter(const Indexing job, int positions, int input_step, ANY(input),
                    IN_AS(ulong, keys), ANY(output)) {
  if (get_global_id(0) >= job.items) return;
  const Share share = share_of(job);
  global const ulong* keys = START(keys) + share.at.s1;
  const int place = place_in(keys[0]);
  if (place < 0 || (share.at.s3 > 0 && place_in(keys[-1]) == place)) return;
  Vector total = 0, block = 0;
  for (int i = 0; share.at.s3 + i < positions && place_in(keys[i]) == place; ++i) {
    const Line line = {AT(INPUT_TYPE, input, share.at.s0 + (int)keys[i] * input_step),
                       share.across.s0, share.length};
    block = job.accumulate ? block + load_line(INPUT_TYPE, line) : load_line(INPUT_TYPE, line);
    if (job.accumulate && i % 256 == 255) total += block, block = 0;
  }
  const Line output = {AT(OUTPUT_TYPE, output, share.at.s2 + place * job.axis.step),
                       share.across.s2, share.length};
  put_line(job, output, job.accumulate ? total + block : block);
}
