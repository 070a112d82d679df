// Where each warp of gemm/mma.cl lies in its tile, and how its sums reach memory.
#include "gemm/atom_nvidia_tf32.cl"
#include "gemm/tile_store.cl"

// A lane has this many rows and vectors of each block.
#define BLOCK_ROWS 4
#define BLOCK_VECTORS 2
#define BLOCKS_M (ITEM_M / BLOCK_ROWS)
#define BLOCKS_N (VECTORS / BLOCK_VECTORS)
#define WARPS_N (TILE_N / (BLOCK_LINES * BLOCKS_N))

INLINE uint warp(void) { return (uint)get_local_id(0) / WARP_LANES; }
INLINE int warp_row(void) { return warp() / WARPS_N * (BLOCK_LINES * BLOCKS_M); }
INLINE int warp_column(void) { return warp() % WARPS_N * (BLOCK_LINES * BLOCKS_N); }

INLINE int row_of_item(int i) {
  return warp_row() + i / BLOCK_ROWS * BLOCK_LINES + row_in_block(i % BLOCK_ROWS);
}
INLINE int column_of_item(int vector) {
  return warp_column() + vector / BLOCK_VECTORS * BLOCK_LINES +
         column_in_block(vector % BLOCK_VECTORS);
}

// For a result whose vectors are not aligned. Stored a float at a time, a lane's vectors would each
// touch a quarter of a memory sector. So the warp passes each block through local memory, and its
// lanes store a row together.
INLINE void store_by_rows(const Product product, const Share share, float4 sums[ITEM_M][VECTORS],
                          local float* room, global Result* c, global const Weight* bias) {
  enum { LEADING_DIM = BLOCK_LINES + 4 };  // a row, then its offset in c and its bias
  const Epilogue epilogue = product.epilogue;
  room += warp() * BLOCK_LINES * LEADING_DIM;
  c += matrix_at(product.c, share.result);
#pragma unroll
  for (int block = 0; block < BLOCKS_M * BLOCKS_N; ++block) {
    const int m = block / BLOCKS_N, n = block % BLOCKS_N;
    const int top = share.row + warp_row() + BLOCK_LINES * m;
    const int rows = min(product.c.rows.size - top, BLOCK_LINES);
    const uint column = share.column + warp_column() + BLOCK_LINES * n + lane();
    await_warp();
#pragma unroll
    for (int each = 0; each < BLOCK_ROWS * BLOCK_VECTORS; ++each) {
      const int i = each / BLOCK_VECTORS, vector = each % BLOCK_VECTORS;
      *(local float4*)(room + row_in_block(i) * LEADING_DIM + column_in_block(vector)) =
          sums[BLOCK_ROWS * m + i][BLOCK_VECTORS * n + vector];
    }
    room[lane() * LEADING_DIM + BLOCK_LINES] = as_float(locate(product.c.rows, top + lane()));
    room[lane() * LEADING_DIM + BLOCK_LINES + 1] =
        (int)lane() < rows ? row_bias(epilogue, bias, share.matrix, top + lane()) : 0;
    await_warp();
    if (column >= product.c.columns.size) continue;
    const float of_column = column_bias(epilogue, bias, share.matrix, column);
    global Result* to = c + locate(product.c.columns, column);
#pragma unroll 4
    for (int row = 0; row < rows; ++row) {
      const float2 of_row = *(local const float2*)(room + row * LEADING_DIM + BLOCK_LINES);
      store_result(epilogue, to + as_int(of_row.x),
                   room[row * LEADING_DIM + lane()] + of_column + of_row.y);
    }
  }
}
