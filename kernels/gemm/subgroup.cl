// The matrix core's main loop on Intel's sub-groups, which share operands through registers and
// need no local memory or barrier. A sub-group computes ITEM_M rows by ITEM_N * SIMD columns. Each
// lane keeps one depth of a, which shuffles pass round, and its own columns of b.
//   SIMD            lanes in a sub-group, 16, and the depth of one step
//   ITEM_M, ITEM_N  one lane's results; ITEM_M is at most SIMD, and ITEM_N is 2, 4 or 8
//   SUBGROUPS       in a group, one below another, so that they read the same b
#pragma OPENCL EXTENSION cl_intel_subgroups : enable
#include "gemm/product.cl"

// Where a lane finds its operands. Lines past the edge repeat the last; their results are never
// stored.
typedef struct {
  global const Element *a, *b;
  int own_row;  // lane i knows the offset of row i
  int columns[ITEM_N];
} Operands;

// A lane's columns of b at one depth. If the sub-group's are adjacent, one block read takes them.
INLINE void load_columns(float columns[ITEM_N], const Operands* from, int depth_offset,
                         const bool are_adjacent) {
  if (are_adjacent) {
    PASTE(vstore, ITEM_N)(LOAD_BLOCK(ITEM_N, from->b + depth_offset), 0, columns);
    return;
  }
#pragma unroll
  for (int j = 0; j < ITEM_N; ++j) columns[j] = load(from->b + (depth_offset + from->columns[j]));
}

INLINE void add_depth(float sums[ITEM_N][ITEM_M], const float rows[ITEM_M], const Operands* from,
                      int in_b, uint k, const bool are_adjacent) {
  float columns[ITEM_N];
  load_columns(columns, from, intel_sub_group_shuffle(in_b, k), are_adjacent);
#pragma unroll
  for (int i = 0; i < ITEM_M; ++i) {
    const float value = intel_sub_group_shuffle(rows[i], k);
#pragma unroll
    for (int j = 0; j < ITEM_N; ++j) sums[j][i] += value * columns[j];
  }
}

// The conditions always hold. They keep the compiler from loading far ahead, and then spilling.
INLINE void add_four_depths(float sums[ITEM_N][ITEM_M], const float rows[ITEM_M],
                            const Operands* from, int in_b, int at_least_simd, const int first,
                            const bool are_adjacent) {
#pragma unroll
  for (int k = first; k < first + 4; k += 2) {
    if (k >= at_least_simd) continue;
    add_depth(sums, rows, from, in_b, k, are_adjacent);
    add_depth(sums, rows, from, in_b, k + 1, are_adjacent);
  }
}

// A shuffle from a constant lane costs nothing, so a whole step is written out. Intel's compiler
// would not unroll a loop that long.
INLINE void add_step(float sums[ITEM_N][ITEM_M], const Product product, const Operands* from,
                     uint first, uint end, const bool is_whole, const bool are_adjacent) {
  const uint depth = min(first + get_sub_group_local_id(), end - 1);
  const int in_a = locate(product.a.columns, depth), in_b = locate(product.b.columns, depth);
  float rows[ITEM_M];
#pragma unroll
  for (int i = 0; i < ITEM_M; ++i)
    rows[i] = load(&from->a[intel_sub_group_shuffle(from->own_row, i) + in_a]);
  if (is_whole) {
    add_four_depths(sums, rows, from, in_b, product.tile_n, 0, are_adjacent);
    add_four_depths(sums, rows, from, in_b, product.tile_n, 4, are_adjacent);
    add_four_depths(sums, rows, from, in_b, product.tile_n, 8, are_adjacent);
    add_four_depths(sums, rows, from, in_b, product.tile_n, 12, are_adjacent);
  } else {
#pragma unroll 1
    for (uint k = 0; k < end - first; ++k) add_depth(sums, rows, from, in_b, k, are_adjacent);
  }
}

INLINE void store_column(const Product product, const Share share, uint top, uint column,
                         const float sums[ITEM_M], global Result* c, global const Weight* bias) {
  if (column >= product.c.columns.size) return;
  const Epilogue epilogue = product.epilogue;
  c += matrix_at(product.c, share.result) + locate(product.c.columns, column);
  const float of_column = column_bias(epilogue, bias, share.matrix, column);
#pragma unroll
  for (int i = 0; i < ITEM_M; ++i) {
    if (top + i >= product.c.rows.size) break;
    store_result(epilogue, c + locate(product.c.rows, top + i),
                 sums[i] + of_column + row_bias(epilogue, bias, share.matrix, top + i));
  }
}

kernel __attribute__((intel_reqd_sub_group_size(SIMD)))
GROUP_SIZE(SIMD* SUBGROUPS) void gemm(const Product product, IN(a), IN(b), OUT_AS(Result, c),
                                      IN_AS(Weight, bias), OUT_AS(Result, row_sums)) {
  const Share share = share_of(product, get_group_id(0));
  const uint lane = get_sub_group_local_id();
  const uint top = share.row + get_sub_group_id() * ITEM_M;
  Operands from = {START(a) + matrix_at(product.a, share.matrix),
                   START(b) + matrix_at(product.b, share.matrix),
                   locate(product.a.rows, min(top + lane, product.a.rows.size - 1u))};
  const int first_column = locate(product.b.rows, share.column);
  from.b += first_column;
  bool are_adjacent = true;
#pragma unroll
  for (int j = 0; j < ITEM_N; ++j) {
    from.columns[j] =
        locate(product.b.rows,
               share.column + min(lane + j * SIMD, product.b.rows.size - 1u - share.column)) -
        first_column;
    are_adjacent &= from.columns[j] == j * SIMD + lane;
  }

  float sums[ITEM_N][ITEM_M] = {{0}};
  uint first = share.begin;
  if (!IS_NARROW(from.b) && sub_group_all(are_adjacent)) {
    for (; first + SIMD <= share.end; first += SIMD)
      add_step(sums, product, &from, first, share.end, true, true);
  }
  for (; first + SIMD <= share.end; first += SIMD)
    add_step(sums, product, &from, first, share.end, true, false);
  if (first < share.end) add_step(sums, product, &from, first, share.end, false, false);
#pragma unroll
  for (int j = 0; j < ITEM_N; ++j)
    store_column(product, share, top, share.column + j * SIMD + lane, sums[j], START(c),
                 OPTIONAL(bias));
}
