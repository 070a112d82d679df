// The matrix core's main loop on Intel's sub-groups, which share operands through registers and
// need no local memory or barrier. A sub-group computes ITEM_M rows by ITEM_N * SIMD columns. Each
// lane keeps one depth of a, which shuffles pass round, and its own columns of b.
//   SIMD            lanes in a sub-group, and the depth of one step
//   ITEM_M, ITEM_N  one lane's results; ITEM_N is 2
//   SUBGROUPS       in a group, one below another, so that they read the same b
#pragma OPENCL EXTENSION cl_intel_subgroups : enable
#include "gemm/product.cl"

// A lane's two columns of b at one depth.
INLINE float2 load_columns(global const Element* b, int2 columns, int first_column, bool adjacent) {
  if (adjacent) return LOAD_BLOCK2(b + first_column);
  return (float2)(load(b + columns.x), load(b + columns.y));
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
  const uint left = share.column + lane;
  global const Element* a = START(a) + matrix_at(product.a, share.matrix);
  global const Element* b = START(b) + matrix_at(product.b, share.matrix);

  // Lines past the edge repeat the last one; their results are never stored.
  const int own_row = locate(product.a.rows, min(top + lane, product.a.rows.size - 1u));
  const uint last_column = product.b.rows.size - 1;
  const int2 columns = {locate(product.b.rows, min(left, last_column)),
                        locate(product.b.rows, min(left + SIMD, last_column))};
  const int first_column = intel_sub_group_shuffle(columns.x, 0);
  const bool adjacent =
      sub_group_all(columns.x == first_column + lane && columns.y == columns.x + SIMD);

  float sums[ITEM_N][ITEM_M] = {{0}};
  for (uint first = share.begin; first < share.end; first += SIMD) {
    const uint depth = min(first + lane, share.end - 1);
    const int in_a = locate(product.a.columns, depth), in_b = locate(product.b.columns, depth);
    float rows[ITEM_M];
#pragma unroll
    for (int i = 0; i < ITEM_M; ++i) rows[i] = load(&a[intel_sub_group_shuffle(own_row, i) + in_a]);
#pragma unroll 4
    for (uint k = 0; k < min((uint)SIMD, share.end - first); ++k) {
      const float2 pair =
          load_columns(b + intel_sub_group_shuffle(in_b, k), columns, first_column, adjacent);
#pragma unroll
      for (int i = 0; i < ITEM_M; ++i) {
        const float value = intel_sub_group_shuffle(rows[i], k);
        sums[0][i] += value * pair.x;
        sums[1][i] += value * pair.y;
      }
    }
  }
#pragma unroll
  for (int j = 0; j < ITEM_N; ++j)
    store_column(product, share, top, left + j * SIMD, sums[j], START(c), OPTIONAL(bias));
}
