// Attention's dropout. Kernels go through the weights in many orders, so each has a word of its
// own, from a hash that is far cheaper than Philox.
#include "lib/common.cl"

#ifndef Words
#define Words uint
#endif

INLINE Words mixed(Words x) {
  x = (x ^ (x >> 16)) * 0x7feb352du;
  x = (x ^ (x >> 15)) * 0x846ca68bu;
  return x ^ (x >> 16);
}

// `row` counts the queries of all heads and samples.
INLINE Words dropout_word(uint seed_low, uint seed_high, Words row, Words key) {
  return mixed(mixed(mixed(row + seed_low) ^ seed_high) + key * 0x9e3779b9u);
}
