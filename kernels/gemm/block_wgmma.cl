// The block loop on Hopper. A group stays on its core, and takes tile after tile. Each team
// of four warps multiplies one block of a by the tile's blocks of b, while two more warps keep the
// copy engine busy. A stand-in has no such warps, and copies between barriers. It takes one tile,
// since PoCL miscompiles the epilogue's barriers inside a loop.
#define STRIPS BLOCKS_N
#include "gemm/atom_hopper.cl"
#include "gemm/block_store.cl"
#include "gemm/tensor_copy.cl"

#define WARPS (4 * BLOCKS_M)  // that multiply

INLINE uint row_of_strip(int strip) { return warp() * STRIP_ROWS; }
INLINE uint column_block_of_strip(int strip) { return strip; }

INLINE void multiply(float sums[SUMS], const Ring ring, uint team, local const uchar* room) {
  const uint stage = ring.stage * STAGE_BYTES, block = stage + team * BLOCK_BYTES;
  const ulong b =
      describe_operand(ring.stages + stage + BLOCKS_M * BLOCK_BYTES, B_ALONG_DEPTH, BLOCK_BYTES);
  // The widest tile leaves no registers for a whole block of a.
  enum { AT_ONCE = HOLDS_A && BLOCKS_N == 4 ? 2 : 4 };
#pragma unroll
  for (int first = 0; first < DEPTH; first += AT_ONCE * ATOM_DEPTH) {
    OfA a[AT_ONCE];
#pragma unroll
    for (int i = 0; i < AT_ONCE; ++i)
      a[i] = take_a(ring.stages + block, room + block, first + i * ATOM_DEPTH);
    begin_multiplies(sums);
#pragma unroll
    for (int i = 0; i < AT_ONCE; ++i)
      multiply_atom(sums, a[i], deeper(b, first + i * ATOM_DEPTH, B_ALONG_DEPTH), room);
    end_multiplies();
  }
}

// The units truncate their sums, an error that would grow with the length. For float32 they add up
// a few steps at a time, and ordinary additions do the rest.
INLINE void move_sums(float totals[SUMS], float sums[SUMS]) {
  await_multiplies(sums);
#pragma unroll
  for (int i = 0; i < SUMS; ++i) totals[i] += sums[i], sums[i] = 0;
}

kernel GROUP_SIZE(THREADS) void gemm(const BlockProduct product, IN(a), IN(b), RESULT_ARGUMENTS,
                                     OUT_AS(uchar, maps)) {
  enum { STAGING = STAGES * STAGE_BYTES, MAPS = STAGING + WARPS * STAGING_BYTES };
  local uchar unaligned[SWIZZLE_BYTES + MAPS + RING_BYTES] __attribute__((aligned(16)));
  const uint own_warp = as_uniform(warp());
#if STAND_IN
  local uchar* room = unaligned;
  Ring ring = {0};
#else
  SKIP_UNLESS_ON_SM_90A();
  local uchar* room = unaligned + -local_address(unaligned) % SWIZZLE_BYTES;
  Ring ring = {local_address(room), local_address(room) + MAPS};
  open_ring(ring, BLOCKS_M);
  if (own_warp == WARPS) return fill_ring(ring, product, true, START(a), START(maps));
  if (own_warp > WARPS) return fill_ring(ring, product, false, START(b), START(maps));
#endif

  const bool leads_team = get_local_id(0) % 128 == 0;
  for (uint index = get_group_id(0); index < product.shares; index += get_num_groups(0)) {
    const Share share = share_of(product, index);
    float sums[SUMS] = {0}, totals[SUMS] = {0};
    uint last_stage = 0;
#pragma unroll 1
    for (uint step = share.begin; step < share.end; ++step, advance(&ring, product.stages)) {
#if STAND_IN
      fetch_step(room + ring.stage * STAGE_BYTES, product, share, step, START(a), START(b));
      barrier(CLK_LOCAL_MEM_FENCE);
#else
      await_phase(is_full(ring, ring.stage), ring.phase);
#endif
      multiply(sums, ring, own_warp / 4, room);
      if (step > share.begin && leads_team) free_stage(ring, last_stage);
      last_stage = ring.stage;
      if (FULL_PRECISION && step % 6 == 5) move_sums(totals, sums);
    }
    FULL_PRECISION ? move_sums(totals, sums) : await_multiplies(sums);
    if (leads_team) free_stage(ring, last_stage);
    store_strips(product, share, RESULTS_OF(product, share), FULL_PRECISION ? totals : sums,
                 room + STAGING);
    if (STAND_IN) break;
  }
}
