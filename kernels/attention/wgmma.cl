// Fused attention on Hopper. Four warps take 64 rows, and each product is a few instructions.
//   COLUMN_BLOCKS, DEPTH_BLOCKS  COLUMNS and DEPTH, in blocks of 64
#include "attention/nvidia.cl"
#include "gemm/hopper.cl"

#define SUM(i) sums[(i) % 4 / 2][(i) / 4 * 2 + (i) % 2]

INLINE ulong operand_at(const Room room, local const uchar* start, const bool along_depth) {
#if STAND_IN
  return describe_operand(start - room.start, along_depth, COLUMNS * ROW_BYTES);
#else
  return describe_operand(local_address(start), along_depth, COLUMNS * ROW_BYTES);
#endif
}

#if STAND_IN
#define BEGIN_MULTIPLIES(blocks)
#define END_MULTIPLIES(blocks)
#else
#define BEGIN_MULTIPLIES(blocks) \
  __asm__ volatile(ON_SM_90A("wgmma.fence.sync.aligned;") : PASTE(SUMS_, blocks)::"memory")
#define END_MULTIPLIES(blocks)                                       \
  __asm__ volatile(ON_SM_90A("wgmma.commit_group.sync.aligned;")     \
                       ON_SM_90A("wgmma.wait_group.sync.aligned 0;") \
                   : PASTE(SUMS_, blocks)::"memory")
#endif

INLINE void compare(float sums[OWN_ROWS][OWN_COLUMNS], const Room room, const OwnRows* held,
                    const Blocks blocks, const int which) {
  const ulong own = operand_at(room, *held + as_uniform(warp() / 4) * BLOCK_BYTES, true),
              other = operand_at(room, tile_of(room, which), true);
  BEGIN_MULTIPLIES(COLUMN_BLOCKS);
  FOR_SQUARES(depth, DEPTH) {
    const ulong a = deeper(own, depth / BLOCK * ROWS * BLOCK + depth % BLOCK, true),
                b = deeper(other, depth / BLOCK * COLUMNS * BLOCK + depth % BLOCK, true);
#if STAND_IN
    FOR_ROWS(r) FOR_COLUMNS(c) {
      if (depth == 0) sums[r][c] = 0;
      for (int k = 0; k < 16; ++k)
        sums[r][c] += described(room.start, a, true, own_row(r) % BLOCK, k) *
                      described(room.start, b, true, own_column(c), k);
    }
#else
#define COMPARE(adds)                                                                  \
  __asm__ volatile(                                                                    \
      INSTRUCTION(COLUMN_BLOCKS, 16, NARROW_NAME, "%[a], %[b], " #adds ", 1, 1, 0, 0") \
      : PASTE(SUMS_, COLUMN_BLOCKS)                                                    \
      : [a] "l"(a), [b] "l"(b))
    if (depth == 0) {
      COMPARE(0);
    } else {
      COMPARE(1);
    }
#endif
  }
  END_MULTIPLIES(COLUMN_BLOCKS);
}

INLINE void combine(float sums[OWN_ROWS][OWN_DEPTHS], const Room room,
                    float scores[OWN_ROWS][OWN_COLUMNS], const Blocks blocks, const int which) {
  const ulong other = operand_at(room, tile_of(room, which), false);
#if STAND_IN
  FOR_SQUARES(column, COLUMNS) {
    const Square a = square_of_scores(room, scores, 0, column);
    FOR_ROWS(r) FOR_DEPTHS(d) {
      for (int k = 0; k < 16; ++k)
        sums[r][d] += element_of_a(a, own_row(r) % 16, k) *
                      described(room.start, deeper(other, column, false), false, own_depth(d), k);
    }
  }
#else
  // No register that the instructions read may be written once they have begun.
  uint own[COLUMNS / 4];
  FOR_SQUARES(column, COLUMNS) vstore4(square_of_scores(room, scores, 0, column), column / 16, own);
  FOR_COLUMNS(c) __asm__ volatile("" : "+r"(own[c]));
  BEGIN_MULTIPLIES(DEPTH_BLOCKS);
  FOR_SQUARES(column, COLUMNS) {
    const uint* a = own + column / 4;
    __asm__ volatile(
        INSTRUCTION(DEPTH_BLOCKS, 16, NARROW_NAME, "{%[a0], %[a1], %[a2], %[a3]}, %[b], 1, 1, 1, 1")
        : PASTE(SUMS_, DEPTH_BLOCKS)
        : [a0] "r"(a[0]), [a1] "r"(a[1]), [a2] "r"(a[2]), [a3] "r"(a[3]),
          [b] "l"(deeper(other, column, false)));
  }
  END_MULTIPLIES(DEPTH_BLOCKS);
#endif
}

#include "attention/passes.cl"
