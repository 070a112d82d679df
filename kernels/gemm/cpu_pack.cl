// How a CPU reads the lines of a view into a panel.
#include "lib/tensor.cl"
#include "lib/transpose8.cl"
#include "lib/view.cl"

#define ALIGNED __attribute__((aligned(64)))

// Offsets of `count` indices from `first`. Those at `end` or beyond repeat the last before it.
INLINE void tabulate(int* offsets, const Axis axis, uint first, int count, uint end) {
  for (int i = 0; i < count; ++i) offsets[i] = locate(axis, min(first + i, end - 1));
}

INLINE bool are_adjacent(const int* offsets) {
  return all(vload8(0, offsets) == offsets[0] + (int8)(0, 1, 2, 3, 4, 5, 6, 7));
}

INLINE float8 gather8(global const Element* from, const int* at) {
  return (float8)(load(from + at[0]), load(from + at[1]), load(from + at[2]), load(from + at[3]),
                  load(from + at[4]), load(from + at[5]), load(from + at[6]), load(from + at[7]));
}

// Packs eight lines as columns of a panel, whichever way they run in memory. `depth` is a multiple
// of 8.
INLINE void pack_eight(float* panel, const int leading_dim, global const Element* b,
                       const int* lines, const int* depths, int depth) {
  if (are_adjacent(lines)) {
    b += lines[0];
    for (int k = 0; k < depth; ++k) vstore8(LOAD(8, b + depths[k]), 0, panel + k * leading_dim);
    return;
  }
  for (int k = 0; k < depth; k += 8) {
    float8 block[8];
    if (are_adjacent(depths + k)) {
#pragma unroll
      for (int i = 0; i < 8; ++i) block[i] = LOAD(8, b + depths[k] + lines[i]);
      transpose8(block);
#pragma unroll
      for (int i = 0; i < 8; ++i) vstore8(block[i], 0, panel + (k + i) * leading_dim);
    } else {
      for (int i = k; i < k + 8; ++i)
        vstore8(gather8(b + depths[i], lines), 0, panel + i * leading_dim);
    }
  }
}
