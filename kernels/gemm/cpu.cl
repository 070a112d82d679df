// The matrix core's usual CPU main loop. For each slice of the depth it packs a narrow panel of b,
// which stays in the first-level cache, and runs a register tile down the block. Elements of a are
// broadcast from where they lie, or from a widened copy if they have 16 bits.
//   IN_PAIRS   whether it multiplies pairs of bfloat16
//   MOST_ROWS  of a block
#include "gemm/cpu_block.cl"

#define WIDENED_ROW (BLOCK_K + 16)  // so that rows lie in different sets of the cache

#if IN_PAIRS
#include "gemm/atom_avx512_bf16.cl"
#else
INLINE Vector multiply_atom(Vector sums, Vector a, Vector b) { return sums + a * b; }
INLINE void pair_rows(float* panel, int depth) {}
INLINE void keep_sixteen(float* row, int k, float16 values) { *(float16*)(row + k) = values; }
#endif

// Copies a slice of a's rows, as the atom takes them.
INLINE void widen(float* copy, global const Element* a, const int* rows, int height,
                  const int* depths, int depth) {
  bool is_one_run = depth % 16 == 0;
  for (int k = 0; k < depth; ++k) is_one_run &= depths[k] == depths[0] + k;
  for (int i = 0; is_one_run && i < height; ++i) {
    for (int k = 0; k < depth; k += 16)
      keep_sixteen(copy + i * WIDENED_ROW, k, LOAD(16, a + rows[i] + depths[0] + k));
  }
  for (int top = 0; !is_one_run && top < height; top += 8) {
    for (int k = 0; k < depth; k += 8)
      pack_eight(copy + top * WIDENED_ROW + k, WIDENED_ROW, a, depths + k, rows + top, 8);
    for (float* row = copy + top * WIDENED_ROW; IN_PAIRS && row < copy + (top + 8) * WIDENED_ROW;
         row += WIDENED_ROW) {
      row[depth] = 0;
      for (int k = 0; k < depth; k += 16) keep_sixteen(row, k, *(float16*)(row + k));
    }
  }
}

INLINE void multiply(float* sums, int leading_dim, bool first_slice, global const Element* a,
                     const int* rows, const int* depths, int depth, const float* panel,
                     const float* widened_a) {
  global const Element* lines[ITEM_M];
  Vector tile[ITEM_M][VECTORS] = {{0}};
#pragma unroll
  for (int i = 0; i < ITEM_M; ++i) lines[i] = a + rows[i];
#pragma unroll 4
  for (int k = 0; k < depth; ++k) {
    const long at = depths[k];
    const Vector* columns = (const Vector*)(panel + k * ITEM_N);
#pragma unroll
    for (int i = 0; i < ITEM_M; ++i) {
#pragma unroll
      for (int j = 0; j < VECTORS; ++j)
        tile[i][j] = multiply_atom(
            tile[i][j], HAS_NARROW ? widened_a[i * WIDENED_ROW + k] : load(lines[i] + at),
            columns[j]);
    }
  }
  add_tile(sums, leading_dim, first_slice, tile);
}

kernel GROUP_SIZE(1) void gemm(const Product product, IN(a), IN(b), OUT_AS(Result, c),
                               IN_AS(Weight, bias), OUT_AS(Result, row_sums)) {
  float sums[LARGEST_BLOCK] ALIGNED;
  float panel[BLOCK_K * ITEM_N] ALIGNED;
  float widened_a[HAS_NARROW ? MOST_ROWS * WIDENED_ROW : 1] ALIGNED;
  int rows[LONGEST_SIDE], columns[LONGEST_SIDE], a_depths[BLOCK_K], b_depths[BLOCK_K];

  const Share share = share_of(product, get_group_id(0));
  const int m = product.c.rows.size;
  const int n = product.c.columns.size;
  const Block block = block_of(product, share, sums, rows, columns);
  global const Element* a = START(a) + matrix_at(product.a, share.matrix);
  global const Element* b = START(b) + matrix_at(product.b, share.matrix);
  tabulate(rows, product.a.rows, share.row, (product.tile_m + 7) & ~7, m);
  tabulate(columns, product.b.rows, share.column, product.tile_n, n);

  for (uint first = share.begin; first < share.end; first += BLOCK_K) {
    const int depth = min((uint)BLOCK_K, share.end - first);
    const int packed_depth = (depth + 7) & ~7;
    tabulate(a_depths, product.a.columns, first, packed_depth, share.end);
    tabulate(b_depths, product.b.columns, first, packed_depth, share.end);
    if (HAS_NARROW)
      widen(widened_a, a, rows, min(block.height + ITEM_M - 1, product.tile_m), a_depths, depth);
    for (int left = 0; left < block.width; left += ITEM_N) {
      for (int j = 0; j < ITEM_N; j += 8) {
        pack_eight(panel + j, ITEM_N, b, columns + left + j, b_depths, packed_depth);
      }
      pair_rows(panel, depth);
      // With few rows, the next panel is soon needed, and is more streams than a CPU follows.
      const int later = left + 2 * ITEM_N;
      for (int k = 0; block.height <= 64 && later < block.width && k < depth; ++k)
        prefetch((global const char*)(b + columns[later] + b_depths[k]), 1);
      for (int top = 0; top < block.height; top += ITEM_M) {
        multiply(sums + top * block.leading_dim + left, block.leading_dim, first == share.begin, a,
                 rows + top, a_depths, IN_PAIRS ? (depth + 1) / 2 : depth, panel,
                 widened_a + (HAS_NARROW ? top * WIDENED_ROW : 0));
      }
    }
  }
  store_block(block, product, share, START(c), OPTIONAL(bias));
}
