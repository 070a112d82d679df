// A work-group's share of a product.
#include "gemm/product.h"
#include "lib/epilogue.cl"
#include "lib/view.cl"

// One tile of one matrix, summed over the depths [begin, end).
typedef struct {
  int row, column;
  int matrix;
  int result;  // which matrix of c: a split product has one for each split
  uint begin, end;
} Share;

// Neighbours have the same tile of b, which is the larger operand in a convolution.
INLINE Share share_of(const Product product, uint index) {
  Share share;
  uint rest = index;
  share.row = next_digit(&rest, product.tiles_m) * product.tile_m;
  share.column = next_digit(&rest, product.tiles_n) * product.tile_n;
  share.result = rest;
  share.matrix = next_digit(&rest, product.count);
  share.begin = rest * product.terms_per_split;
  share.end = min(share.begin + product.terms_per_split, (uint)product.a.columns.size);
  return share;
}

// Stores one sum, unless it lies past the edge. Each axis of c must have one stride.
INLINE void store_sum(const Product product, const Share share, uint row, uint column, float sum,
                      global Result* c, global const Weight* bias) {
  if (row >= product.c.rows.size || column >= product.c.columns.size) return;
  const Epilogue epilogue = product.epilogue;
  c += matrix_at(product.c, share.result) + row * product.c.rows.steps[0] +
       column * product.c.columns.steps[0];
  store_result(epilogue, c,
               sum + row_bias(epilogue, bias, share.matrix, row) +
                   column_bias(epilogue, bias, share.matrix, column));
}
