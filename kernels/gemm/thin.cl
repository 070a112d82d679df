// The matrix core's GPU main loop for products that would leave a staged tile mostly empty. A group
// has several small tiles, of any matrices. The work-items of a tile, its lanes, take the depths in
// turn, straight from memory, and add up at the end. Each axis must have one stride.
//   ITEM_M, ITEM_N   the tile. Its lines are spread out, so that neighbouring tiles read neighbours
//   LANES_ADJACENT   whether neighbouring work-items are lanes of one tile, or one lane of several
//   RUN              adjacent depths that a lane takes as one vector, where it can; or 1
#include "gemm/product.cl"

#define RESULTS (ITEM_M * ITEM_N)

INLINE uint row_of(const Product product, const Share share, int i) {
  return share.row / ITEM_M + i * product.tiles_m.value;
}
INLINE uint column_of(const Product product, const Share share, int j) {
  return share.column / ITEM_N + j * product.tiles_n.value;
}

#if RUN > 1
INLINE bool has_runs(const View view, global const Element* matrix) {
  return view.columns.steps[0] == 1 && view.rows.steps[0] % RUN == 0 && IS_ALIGNED(RUN, matrix);
}

INLINE void multiply_runs(float sums[RESULTS], global const Element* a, const uint rows[ITEM_M],
                          global const Element* b, const uint columns[ITEM_N], uint depth) {
  PASTE(float, RUN) left[ITEM_M];
#pragma unroll
  for (int i = 0; i < ITEM_M; ++i) left[i] = LOAD_ALIGNED(RUN, a + (rows[i] + depth));
#pragma unroll
  for (int j = 0; j < ITEM_N; ++j) {
    const PASTE(float, RUN) right = LOAD_ALIGNED(RUN, b + (columns[j] + depth));
#pragma unroll
    for (int i = 0; i < ITEM_M * RUN; ++i)
      sums[j * ITEM_M + i / RUN] += ((const float*)left)[i] * ((const float*)&right)[i % RUN];
  }
}
#endif

INLINE void multiply(float sums[RESULTS], const Product product, const Share share, uint lane,
                     uint lanes, global const Element* a, global const Element* b) {
  a += matrix_at(product.a, share.matrix);
  b += matrix_at(product.b, share.matrix);
  uint rows[ITEM_M], columns[ITEM_N];
#pragma unroll
  for (int i = 0; i < ITEM_M; ++i)
    rows[i] = min(row_of(product, share, i), product.a.rows.size - 1u) * product.a.rows.steps[0];
#pragma unroll
  for (int j = 0; j < ITEM_N; ++j)
    columns[j] =
        min(column_of(product, share, j), product.b.rows.size - 1u) * product.b.rows.steps[0];

#if RUN > 1
  if (has_runs(product.a, a) && has_runs(product.b, b) && share.end % RUN == 0) {
    for (uint depth = share.begin + lane * RUN; depth < share.end; depth += lanes * RUN)
      multiply_runs(sums, a, rows, b, columns, depth);
    return;
  }
#endif

  // Several depths at a time, so that their loads are in flight together.
  enum {
    DEPTHS = ITEM_M + ITEM_N <= 3    ? 16
             : ITEM_M + ITEM_N <= 5  ? 8
             : ITEM_M + ITEM_N <= 12 ? 4
                                     : 2
  };
  for (uint first = share.begin + lane; first < share.end; first += DEPTHS * lanes) {
    float left[DEPTHS][ITEM_M], right[DEPTHS][ITEM_N];
#pragma unroll
    for (int d = 0; d < DEPTHS; ++d) {
      const uint depth = first + d * lanes;
#pragma unroll
      for (int i = 0; i < ITEM_M; ++i)
        left[d][i] = depth < share.end ? load(&a[rows[i] + depth * product.a.columns.steps[0]]) : 0;
#pragma unroll
      for (int j = 0; j < ITEM_N; ++j)
        right[d][j] =
            depth < share.end ? load(&b[columns[j] + depth * product.b.columns.steps[0]]) : 0;
    }
#pragma unroll
    for (int i = 0; i < DEPTHS * RESULTS; ++i) {
      sums[i % RESULTS] += left[i / RESULTS][i % ITEM_M] * right[i / RESULTS][i % RESULTS / ITEM_M];
    }
  }
}

kernel GROUP_SIZE(THREADS) void gemm(const Product product, IN(a), IN(b), OUT_AS(Result, c),
                                     IN_AS(Weight, bias), OUT_AS(Result, row_sums)) {
  local float room[RESULTS][THREADS + 1];
  const uint item = get_local_id(0);
  const uint tiles = product.shares_per_group.value;
  const uint lanes = THREADS / tiles;
  const uint first_share = get_group_id(0) * tiles;
  const uint lane = LANES_ADJACENT ? item % lanes : item / tiles;
  const uint tile = LANES_ADJACENT ? item / lanes : item % tiles;

  float sums[RESULTS] = {0};
  if (tile < tiles && lane < lanes && first_share + tile < product.shares) {
    multiply(sums, product, share_of(product, first_share + tile), lane, lanes, START(a), START(b));
  }
#pragma unroll
  for (int i = 0; i < RESULTS; ++i) room[i][item] = sums[i];
  barrier(CLK_LOCAL_MEM_FENCE);

  for (uint at = item; at < RESULTS * tiles; at += THREADS) {
    uint result = at;
    const uint owner = next_digit(&result, product.shares_per_group);
    if (first_share + owner >= product.shares) continue;
    float sum = 0;
    for (uint i = 0; i < lanes; ++i)
      sum += room[result][LANES_ADJACENT ? owner * lanes + i : i * tiles + owner];
    const Share share = share_of(product, first_share + owner);
    store_sum(product, share, row_of(product, share, result % ITEM_M),
              column_of(product, share, result / ITEM_M), sum, START(c), OPTIONAL(bias));
  }
}
