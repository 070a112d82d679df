// Stores a work-item's results: ITEM_M rows of ITEM_N / 4 vectors.
#include "gemm/loader.cl"
#include "gemm/product.cl"

#define VECTORS (ITEM_N / 4)

// The main loop defines where in the tile each of them lies.
INLINE int row_of_item(int i);
INLINE int column_of_item(int vector);

INLINE bool stores_whole_vectors(const Product product, global const Result* c) {
  return product.c_has_vectors && IS_ALIGNED(4, c);
}

INLINE void store_tile(const Product product, const Share share, float4 sums[ITEM_M][VECTORS],
                       global Result* c, global const Weight* bias, bool whole) {
  const Epilogue epilogue = product.epilogue;
  c += matrix_at(product.c, share.result);

  int4 offsets[VECTORS];
  float4 of_columns[VECTORS];
#pragma unroll
  for (int vector = 0; vector < VECTORS; ++vector) {
    int offset[4];
    float added[4];
#pragma unroll
    for (int j = 0; j < 4; ++j) {
      const uint column = share.column + column_of_item(vector) + j;
      const bool inside = column < product.c.columns.size;
      offset[j] = inside ? locate(product.c.columns, column) : -1;
      added[j] = inside ? column_bias(epilogue, bias, share.matrix, column) : 0;
    }
    offsets[vector] = (int4)(offset[0], offset[1], offset[2], offset[3]);
    of_columns[vector] = (float4)(added[0], added[1], added[2], added[3]);
  }

#pragma unroll
  for (int i = 0; i < ITEM_M; ++i) {
    const uint row = share.row + row_of_item(i);
    if (row >= product.c.rows.size) continue;
    const float of_row = row_bias(epilogue, bias, share.matrix, row);
    global Result* to = c + locate(product.c.rows, row);
#pragma unroll
    for (int vector = 0; vector < VECTORS; ++vector) {
      store_results4(epilogue, to, offsets[vector], sums[i][vector] + of_columns[vector] + of_row,
                     whole);
    }
  }
}

// The groups of the first column of tiles also add up a's rows, one to a work-item.
INLINE bool sums_a_row(const Share share, global const Result* row_sums) {
  return A_ALONG_DEPTH && row_sums && share.column == 0 && get_local_id(0) < TILE_M;
}

INLINE void store_row_sum(const Product product, const Share share, float sum,
                          global Result* row_sums) {
  const int rows = product.c.rows.size;
  const int row = share.row + line_kept_at(A_SHAPE, get_local_id(0));
  if (row < rows) put(row_sums + share.result * rows + row, sum, product.epilogue.accumulate);
}
