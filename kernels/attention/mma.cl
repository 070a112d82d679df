// Fused attention on the 16-bit matrix units that NVIDIA's GPUs have had since Ampere.
#include "attention/nvidia.cl"

// Adds to two atoms, whose sums are four adjacent numbers of two rows.
INLINE void multiply_squares(float* upper, float* lower, const Square a, const Square b) {
  UNROLLED for (int i = 0; i < 4; i += 2) {
    float sums[4] = {upper[i], upper[i + 1], lower[i], lower[i + 1]};
    multiply_atom(sums, a, b, i / 2);
    upper[i] = sums[0], upper[i + 1] = sums[1], lower[i] = sums[2], lower[i + 1] = sums[3];
  }
}

INLINE void compare(float scores[OWN_ROWS][OWN_COLUMNS], const Room room, const OwnRows* held,
                    const Blocks blocks, const int which) {
  FOR_ROWS(r) FOR_COLUMNS(c) scores[r][c] = 0;
  FOR_SQUARES(depth, DEPTH) {
    Square own[STRIPS];
    FOR_STRIPS(s)
    own[s] = load_square(*held + depth / BLOCK * ROWS * ROW_BYTES, (warp() * STRIPS + s) * 16,
                         depth % BLOCK, true, true);
    FOR_SQUARES(column, COLUMNS) {
      const Square other = load_square(tile_of(room, which) + depth / BLOCK * COLUMNS * ROW_BYTES,
                                       column, depth % BLOCK, false, true);
      FOR_STRIPS(s)
      multiply_squares(scores[2 * s] + column / 4, scores[2 * s + 1] + column / 4, own[s], other);
    }
  }
}

INLINE void combine(float sums[OWN_ROWS][OWN_DEPTHS], const Room room,
                    float scores[OWN_ROWS][OWN_COLUMNS], const Blocks blocks, const int which) {
  FOR_SQUARES(column, COLUMNS) {
    Square own[STRIPS];
    FOR_STRIPS(s) own[s] = square_of_scores(room, scores, s, column);
    FOR_SQUARES(depth, DEPTH) {
      const Square other = load_square(tile_of(room, which) + depth / BLOCK * COLUMNS * ROW_BYTES,
                                       depth % BLOCK, column, false, false);
      FOR_STRIPS(s)
      multiply_squares(sums[2 * s] + depth / 4, sums[2 * s + 1] + depth / 4, own[s], other);
    }
  }
}

#include "attention/passes.cl"
