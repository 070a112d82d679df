// The matrix core's main loop on matrix units. A group computes one tile of c, and each of its
// warps a part of that, in blocks of 32 x 32. Operand tiles are copied to local memory
// asynchronously, STAGES - 1 steps ahead.
//   TILE_M, TILE_N  the group's tile of c
//   TILE_K          the depth of one step, 16 or 32
//   ITEM_M, ITEM_N  one work-item's results: 4 rows and 8 columns of each block
#include "gemm/mma_store.cl"

// The multiplies along each side of a block.
#define PIECES_M (BLOCK_LINES / ATOM_M)
#define PIECES_N (BLOCK_LINES / ATOM_N)

typedef AtomSums WarpSums[BLOCKS_M * PIECES_M][BLOCKS_N * PIECES_N];

// Local addresses are kept as one base and constant steps, which instructions add for free.
INLINE void start_copies(local float* tile, const Loader* loader, const Shape shape,
                         const Axis depths, uint first, uint end, bool whole) {
  const uint corner =
      local_address(tile + place_in_tile(shape, line_at(shape, 0), depth_at(shape, 0)));
#pragma unroll
  for (int d = 0; d < depth_count(shape); ++d) {
    const uint depth = first + depth_at(shape, d);
    const int offset = locate(depths, depth);
#pragma unroll
    for (int i = 0; i < line_count(shape); ++i) {
      global const Element* from = loader->base + (offset + loader->line_offsets[i]);
      const uint to =
          corner + 4 * place_in_tile(shape, i * line_step(shape), d * depth_step(shape));
      if (shape.width == 1) {
        start_copy1(to, from, depth < end);
      } else if (whole) {
        start_copy4(to, from, depth < end);
      } else {
#pragma unroll
        for (int j = 0; j < 4; ++j)
          start_copy1(to + 4 * j, from + j, j < floats_left(loader, shape, i, depth, end));
      }
    }
  }
}

INLINE void start_tile(local float* tile, const Loader* loader, const Shape shape,
                       const Axis depths, uint first, uint end) {
  if (loader->whole) {
    start_copies(tile, loader, shape, depths, first, end, true);
  } else {
    start_copies(tile, loader, shape, depths, first, end, false);
  }
}

INLINE void multiply(WarpSums sums, local const float* a_tile, local const float* b_tile,
                     int depth) {
  a_tile += place_in_tile(A_SHAPE, warp_row(), 0);
  b_tile += place_in_tile(B_SHAPE, warp_column(), 0);
  Fragment b[BLOCKS_N];
#pragma unroll
  for (int n = 0; n < BLOCKS_N; ++n)
    load_fragment(&b[n], b_tile, B_SHAPE, BLOCK_LINES * n, depth, false);
#pragma unroll
  for (int m = 0; m < BLOCKS_M; ++m) {
    Fragment a;
    load_fragment(&a, a_tile, A_SHAPE, BLOCK_LINES * m, depth, true);
#pragma unroll
    for (int i = 0; i < PIECES_M; ++i) {
#pragma unroll
      for (int j = 0; j < BLOCKS_N * PIECES_N; ++j) {
        sums[PIECES_M * m + i][j] =
            multiply_atom(sums[PIECES_M * m + i][j], &a, i, &b[j / PIECES_N], j % PIECES_N);
      }
    }
  }
}

kernel GROUP_SIZE(THREADS) void gemm(const Product product, IN(a), IN(b), OUT_AS(Result, c),
                                     IN_AS(Weight, bias), OUT_AS(Result, row_sums)) {
  enum {
    A_FLOATS = TILE_FLOATS(TILE_M, A_ALONG_DEPTH),
    B_FLOATS = TILE_FLOATS(TILE_N, B_ALONG_DEPTH)
  };
  local float room[STAGES * (A_FLOATS + B_FLOATS)] __attribute__((aligned(16)));
  local float(*a_tiles)[A_FLOATS] = (local float(*)[A_FLOATS])room;
  local float(*b_tiles)[B_FLOATS] = (local float(*)[B_FLOATS])(room + STAGES * A_FLOATS);
  const Share share = share_of(product, get_group_id(0));
  const bool with_row_sum = sums_a_row(share, row_sums_buffer);
  Loader a, b;
  start_loader(&a, A_SHAPE, product.a, product.a_has_vectors, START(a), share.matrix, share.row);
  start_loader(&b, B_SHAPE, product.b, product.b_has_vectors, START(b), share.matrix, share.column);

  uint ahead = share.begin;
#pragma unroll 1
  for (int stage = 0; stage < STAGES - 1; ++stage, ahead += TILE_K) {
    start_tile(a_tiles[stage], &a, A_SHAPE, product.a.columns, ahead, share.end);
    start_tile(b_tiles[stage], &b, B_SHAPE, product.b.columns, ahead, share.end);
    commit_copies();
  }

  WarpSums sums = {{0}};
  float row_sum = 0;
  int stage = 0;
  int free_stage = STAGES - 1;
  for (uint depth = share.begin; depth < share.end; depth += TILE_K, ahead += TILE_K) {
    await_copies();
    barrier(CLK_LOCAL_MEM_FENCE);
    start_tile(a_tiles[free_stage], &a, A_SHAPE, product.a.columns, ahead, share.end);
    start_tile(b_tiles[free_stage], &b, B_SHAPE, product.b.columns, ahead, share.end);
    commit_copies();
#pragma unroll
    for (int k = 0; k < TILE_K; k += BLOCK_DEPTH) multiply(sums, a_tiles[stage], b_tiles[stage], k);
    if (with_row_sum) {
      for (int k = 0; k < TILE_K; ++k) {
        row_sum += a_tiles[stage][place_in_tile(A_SHAPE, get_local_id(0), k)];
      }
    }
    free_stage = stage;
    stage = stage + 1 == STAGES ? 0 : stage + 1;
  }

  float4 rows[ITEM_M][VECTORS];
#pragma unroll
  for (int i = 0; i < BLOCKS_M * PIECES_M; ++i) {
#pragma unroll
    for (int n = 0; n < BLOCKS_N; ++n)
      regroup(rows[2 * i] + BLOCK_VECTORS * n, rows[2 * i + 1] + BLOCK_VECTORS * n,
              sums[i] + PIECES_N * n);
  }
  if (stores_whole_vectors(product, START(c))) {
    store_tile(product, share, rows, START(c), OPTIONAL(bias), true);
  } else {
    await_all_copies();
    barrier(CLK_LOCAL_MEM_FENCE);
    store_by_rows(product, share, rows, room, START(c), OPTIONAL(bias));
  }
  if (with_row_sum) store_row_sum(product, share, row_sum, START(row_sums));
}
