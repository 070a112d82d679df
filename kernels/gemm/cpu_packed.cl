// The matrix core's CPU main loop for large products. gemm/cpu_panels.cl has packed both operands,
// so it reads them straight through, which the processor foresees.
#include "gemm/cpu_block.cl"

INLINE void multiply(Vector tile[ITEM_M][VECTORS], global const Wide* a, global const Wide* b,
                     int depth) {
#pragma unroll 8
  for (int k = 0; k < depth; ++k, a += ITEM_M, b += ITEM_N) {
#pragma unroll
    for (int i = 0; i < ITEM_M; ++i) {
#pragma unroll
      for (int j = 0; j < VECTORS; ++j)
        tile[i][j] += load(a + i) * LOAD_ALIGNED(WIDTH, b + j * WIDTH);
    }
  }
}

// The panel of so many lines that starts at this line and depth.
INLINE global const Wide* panel_at(global const Wide* packed, const View view, int lines, int line,
                                   uint depth) {
  return packed + (size_t)depth * ((view.rows.size + lines - 1) / lines * lines) + line * BLOCK_K;
}

kernel GROUP_SIZE(1) void gemm(const Product product, IN(a), IN(b), OUT_AS(Result, c),
                               IN_AS(Weight, bias), OUT_AS(Result, row_sums)) {
  float sums[LARGEST_BLOCK] ALIGNED;
  int rows[LONGEST_SIDE], columns[LONGEST_SIDE];
  const Share share = share_of(product, get_group_id(0));
  const Block block = block_of(product, share, sums, rows, columns);
  global const Wide* a = START(a) + matrix_at(product.a, share.matrix);
  global const Wide* b = START(b) + matrix_at(product.b, share.matrix);
  for (uint first = share.begin; first < share.end; first += BLOCK_K) {
    for (int left = 0; left < block.width; left += ITEM_N) {
      for (int top = 0; top < block.height; top += ITEM_M) {
        Vector tile[ITEM_M][VECTORS] = {{0}};
        multiply(tile, panel_at(a, product.a, ITEM_M, share.row + top, first),
                 panel_at(b, product.b, ITEM_N, share.column + left, first),
                 min((uint)BLOCK_K, share.end - first));
        add_tile(sums + top * block.leading_dim + left, block.leading_dim, first == share.begin,
                 tile);
      }
    }
  }
  store_block(block, product, share, START(c), OPTIONAL(bias));
}
