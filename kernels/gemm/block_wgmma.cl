// The 16-bit main loop on Hopper. A group stays on its core, and takes tile after tile. Each team
// of four warps multiplies one block of a by the tile's blocks of b, while one more warp keeps the
// copy engine busy. A stand-in has no such warp, and copies between barriers. It takes one tile,
// since PoCL miscompiles the epilogue's barriers inside a loop.
#define STRIPS BLOCKS_N
#include "gemm/atom_hopper_16.cl"
#include "gemm/block_store.cl"
#include "gemm/tensor_copy.cl"

#define WARPS (4 * BLOCKS_M)  // that multiply
// The swizzle goes by the address, so stages start where its pattern does.
#define STAGE_ALIGNMENT (8 * ROW_BYTES)

INLINE uint row_of_strip(int strip) { return warp() * STRIP_ROWS; }
INLINE uint column_block_of_strip(int strip) { return strip; }

INLINE void multiply(float sums[SUMS], uint stage, local const uchar* room) {
  begin_multiplies(sums);
  const ulong a = describe_operand(stage + warp() / 4 * BLOCK_BYTES, A_ALONG_DEPTH);
  const ulong b = describe_operand(stage + BLOCKS_M * BLOCK_BYTES, B_ALONG_DEPTH);
#pragma unroll
  for (int depth = 0; depth < BLOCK; depth += 16) {
    multiply_atom(sums, deeper(a, depth, A_ALONG_DEPTH), deeper(b, depth, B_ALONG_DEPTH), room);
  }
  end_multiplies();
}

kernel GROUP_SIZE(THREADS) void gemm(const BlockProduct product, IN(a), IN(b), RESULT_ARGUMENTS,
                                     OUT_AS(uchar, maps)) {
  enum { STAGING = STAGES * STAGE_BYTES, MAPS = STAGING + WARPS * STAGING_BYTES };
  local uchar unaligned[STAGE_ALIGNMENT + MAPS + RING_BYTES] __attribute__((aligned(16)));
#if STAND_IN
  local uchar* room = unaligned;
  Ring ring = {0};
#else
  local uchar* room = unaligned + -local_address(unaligned) % STAGE_ALIGNMENT;
  Ring ring = {local_address(room), local_address(room) + MAPS};
  open_ring(ring, BLOCKS_M);
  if (warp() == WARPS) {
    global uchar* maps = START(maps) + get_group_id(0) * 2 * MAP_BYTES;
    publish_maps(ring, product, START(a), START(b), maps);
    if (lane() == 0) fill_ring(ring, product, maps);
    return;
  }
#endif

  const bool leads_team = get_local_id(0) % 128 == 0;
  for (uint index = get_group_id(0); index < product.shares; index += get_num_groups(0)) {
    const Share share = share_of(product, index);
    float sums[SUMS] = {0};
    uint last_stage = 0;
#pragma unroll 1
    for (uint step = share.begin; step < share.end; ++step, advance(&ring)) {
#if STAND_IN
      fetch_step(room + ring.stage * STAGE_BYTES, product, share, step, START(a), START(b));
      barrier(CLK_LOCAL_MEM_FENCE);
#else
      await_phase(is_full(ring, ring.stage), ring.phase);
#endif
      multiply(sums, ring.stages + ring.stage * STAGE_BYTES, room);
      if (step > share.begin && leads_team) free_stage(ring, last_stage);
      last_stage = ring.stage;
    }
    await_multiplies(sums);
    if (leads_team) free_stage(ring, last_stage);
    store_strips(product, share, RESULTS_OF(product, share), sums, room + STAGING);
    if (STAND_IN) break;
  }
}
