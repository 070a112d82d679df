// The 16-bit main loop on the matrix units that NVIDIA's cards have had since Ampere. A group
// computes one tile, and each of its warps STRIPS strips, one below another. Blocks are copied to
// local memory asynchronously, STAGES - 1 steps ahead.
#include "gemm/atom_nvidia_16.cl"
#include "gemm/block_store.cl"

INLINE uint row_of_strip(int strip) { return (warp() / BLOCKS_N * STRIPS + strip) * STRIP_ROWS; }
INLINE uint column_block_of_strip(int strip) { return warp() % BLOCKS_N; }

INLINE void multiply(float sums[STRIPS * SUMS_IN_A_STRIP], local const uchar* stage) {
  local const uchar* a_block = stage + row_of_strip(0) / BLOCK * BLOCK_BYTES;
  local const uchar* b_block = stage + (BLOCKS_M + column_block_of_strip(0)) * BLOCK_BYTES;
#pragma unroll(STAND_IN ? 1 : 4)
  for (int depth = 0; depth < BLOCK; depth += 16) {
    Square b[4];
#pragma unroll
    for (int i = 0; i < 4; ++i) b[i] = load_square(b_block, 16 * i, depth, false, B_ALONG_DEPTH);
#pragma unroll(STAND_IN ? 1 : STRIPS)
    for (int strip = 0; strip < STRIPS; ++strip) {
      const Square a = load_square(a_block, row_of_strip(0) % BLOCK + strip * STRIP_ROWS, depth,
                                   true, A_ALONG_DEPTH);
#pragma unroll(STAND_IN ? 1 : 8)
      for (int i = 0; i < 8; ++i)
        multiply_atom(sums + strip * SUMS_IN_A_STRIP + 4 * i, a, b[i / 2], i % 2);
    }
  }
}

kernel GROUP_SIZE(THREADS) void gemm(const BlockProduct product, IN(a), IN(b), RESULT_ARGUMENTS,
                                     OUT_AS(uchar, maps)) {
  local uchar room[STAGES * STAGE_BYTES] __attribute__((aligned(128)));
  const Share share = share_of(product, get_group_id(0));
  float sums[STRIPS * SUMS_IN_A_STRIP] = {0};

  // The first turns only fetch, so that the code for it stands once.
  uint stage = 0;
#pragma unroll 1
  for (uint ahead = share.begin; ahead < share.end + STAGES - 1; ++ahead) {
    await_copies();
    barrier(CLK_LOCAL_MEM_FENCE);
    if (ahead < share.end)
      fetch_step(room + stage * STAGE_BYTES, product, share, ahead, START(a), START(b));
    commit_copies();
    stage = stage + 1 == STAGES ? 0 : stage + 1;
    if (ahead >= share.begin + STAGES - 1) multiply(sums, room + stage * STAGE_BYTES);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  store_strips(product, share, RESULTS_OF(product, share), sums, room);
}
