// A sum of any length whose error does not grow with it: terms are added in blocks, and the
// blocks with Kahan's compensation. Blocks are short, since the roundings of equal terms all go one
// way. A program may define Sums as a vector first.
#include "lib/common.cl"

#ifndef Sums
#define Sums float
#endif

#define TERMS_IN_A_BLOCK 16

typedef struct {
  Sums block, total, lost;
  int terms;
} LongSum;

INLINE void add_term(LongSum* sum, Sums term) {
  sum->block += term;
  if (++sum->terms < TERMS_IN_A_BLOCK) return;
  const Sums block = sum->block - sum->lost;
  const Sums total = sum->total + block;
  sum->lost = isfinite(total) ? (total - sum->total) - block : 0.0f;
  sum->total = total;
  sum->block = 0;
  sum->terms = 0;
}

INLINE void rescale(LongSum* sum, float factor) {
  sum->block *= factor;
  sum->total *= factor;
  sum->lost *= factor;
}

INLINE Sums value_of(const LongSum sum) { return sum.total + (sum.block - sum.lost); }

// The sum over `lanes` work-items (a power of two) that lie `spacing` apart, for the one in lane
// 0. The whole group must call it, with room for a float each.
INLINE float sum_over_lanes(local float* room, float value, int lane, int lanes, int spacing) {
  const int item = get_local_id(0);
  room[item] = value;
  for (int reach = lanes / 2; reach > 0; reach /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane < reach) room[item] += room[item + reach * spacing];
  }
  return room[item];
}
