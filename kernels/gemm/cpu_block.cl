// What the CPU's main loops share. A group is one work-item, and computes one block of c on its
// stack.
//   WIDTH            floats in a native vector
//   ITEM_M, VECTORS  the register tile: rows, and vectors in each
//   BLOCK_K          the depth of a slice
//   LARGEST_BLOCK, LONGEST_SIDE  bound the block, whose size is an argument
#include "gemm/cpu_pack.cl"
#include "gemm/product.cl"

#define ITEM_N (VECTORS * WIDTH)
typedef PASTE(float, WIDTH) Vector;

// Each slice is summed apart and then added, which keeps long sums accurate.
INLINE void add_tile(float* sums, int leading_dim, bool first_slice,
                     const Vector tile[ITEM_M][VECTORS]) {
#pragma unroll
  for (int i = 0; i < ITEM_M; ++i) {
    Vector* to = (Vector*)(sums + i * leading_dim);
#pragma unroll
    for (int j = 0; j < VECTORS; ++j) to[j] = first_slice ? tile[i][j] : to[j] + tile[i][j];
  }
}

// The block's sums, and where they go.
typedef struct {
  float* sums;
  int leading_dim, height, width;
  int *rows, *columns;  // room for the offsets of its lines
} Block;

INLINE Block block_of(const Product product, const Share share, float* sums, int* rows,
                      int* columns) {
  return (Block){sums,
                 product.tile_n,
                 min(product.tile_m, product.c.rows.size - share.row),
                 min(product.tile_n, product.c.columns.size - share.column),
                 rows,
                 columns};
}

INLINE void add_bias(const Block block, const Share share, const Epilogue epilogue,
                     global const Weight* bias) {
  for (int i = 0; i < block.height; ++i) {
    float* row = block.sums + i * block.leading_dim;
    const float of_row = row_bias(epilogue, bias, share.matrix, share.row + i);
    for (int j = 0; j < block.width; j += 8) *(float8*)(row + j) += of_row;
    for (int j = 0; epilogue.bias_per_column && j < block.width; ++j)
      row[j] += column_bias(epilogue, bias, share.matrix, share.column + j);
  }
}

// Stores up to 8 x 8 sums from (top, left), whichever way they run in c.
INLINE void store_square(const Block block, int top, int left, global Result* c,
                         const Epilogue epilogue) {
  const float* from = block.sums + top * block.leading_dim + left;
  const int* rows = block.rows + top;
  const int* columns = block.columns + left;
  const int height = min(8, block.height - top);
  const int width = min(8, block.width - left);
  if (width == 8 && are_adjacent(columns)) {
    for (int i = 0; i < height; ++i) {
      store_results8(epilogue, c + rows[i] + columns[0],
                     *(const float8*)(from + i * block.leading_dim));
    }
  } else if (height == 8 && width == 8 && are_adjacent(rows)) {
    float8 square[8];
#pragma unroll
    for (int i = 0; i < 8; ++i) square[i] = *(const float8*)(from + i * block.leading_dim);
    transpose8(square);
#pragma unroll
    for (int j = 0; j < 8; ++j) store_results8(epilogue, c + rows[0] + columns[j], square[j]);
  } else {
    for (int i = 0; i < height; ++i) {
      for (int j = 0; j < width; ++j) {
        store_result(epilogue, c + rows[i] + columns[j], from[i * block.leading_dim + j]);
      }
    }
  }
}

// Takes the squares in the order in which they lie in c.
INLINE void store_block(const Block block, const Product product, const Share share,
                        global Result* c, global const Weight* bias) {
  const Epilogue epilogue = product.epilogue;
  if (bias) add_bias(block, share, epilogue, bias);
  tabulate(block.rows, product.c.rows, share.row, block.height, product.c.rows.size);
  tabulate(block.columns, product.c.columns, share.column, block.width, product.c.columns.size);
  c += matrix_at(product.c, share.result);
  const bool along_rows = block.width == 1 || block.columns[1] == block.columns[0] + 1;
  for (int outer = 0; outer < (along_rows ? block.height : block.width); outer += 8) {
    for (int inner = 0; inner < (along_rows ? block.width : block.height); inner += 8) {
      store_square(block, along_rows ? outer : inner, along_rows ? inner : outer, c, epilogue);
    }
  }
}
