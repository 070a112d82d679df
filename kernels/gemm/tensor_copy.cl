// Hopper's tensor copy engine fills a ring of stages with blocks, and pads them with zeros. Each
// operand has a warp that gives it its orders, since one alone would not keep up. Each stage has a
// barrier that says it is full, and one that says it is free again.
#include "gemm/blocks.cl"

#define MAP_BYTES 128
// For two tensor maps, and then the barriers.
#define RING_BYTES (2 * MAP_BYTES + 16 * STAGES)

// All are local addresses.
typedef struct {
  uint stages, maps;
  uint stage, phase;  // the present ones
} Ring;

INLINE void advance(Ring* ring, uint stages) {
  if (++ring->stage < stages) return;
  ring->stage = 0;
  ring->phase ^= 1;
}

#if !STAND_IN
INLINE uint is_full(const Ring ring, uint stage) { return ring.maps + 2 * MAP_BYTES + 8 * stage; }
INLINE uint is_free(const Ring ring, uint stage) { return is_full(ring, STAGES + stage); }

// The whole group must call it. `readers` must each free a stage.
INLINE void open_ring(const Ring ring, uint readers) {
  if (get_local_id(0) < 2 * STAGES) {
    const uint arrivals = get_local_id(0) < STAGES ? 2 : readers;
    __asm__ volatile("mbarrier.init.shared::cta.b64 [%0], %1; fence.proxy.async;" ::"r"(
                         is_full(ring, get_local_id(0))),
                     "r"(arrivals)
                     : "memory");
  }
  barrier(CLK_LOCAL_MEM_FENCE);
}

INLINE void await_phase(uint barrier, uint phase) {
  __asm__ volatile(
      "{ .reg .pred done; again: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1;"
      " @!done bra again; }" ::"r"(barrier),
      "r"(phase)
      : "memory");
}

INLINE void free_stage(const Ring ring, uint stage) {
  __asm__ volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(is_free(ring, stage))
                   : "memory");
}

#define REPLACE(field, bits, operands) \
  ON_SM_90A("tensormap.replace.tile." field ".shared::cta.b1024.b" bits " [%0], " operands ";")
#define SET_AXIS(map, axis, size, box, stride)                                      \
  __asm__ volatile(REPLACE("global_dim", "32", #axis ", %1")                        \
                       REPLACE("box_dim", "32", #axis ", %2")                       \
                           REPLACE("element_stride", "32", #axis ", %3")::"r"(map), \
                   "r"(size), "r"(box), "r"(stride)                                 \
                   : "memory")
#define SET_STEP(map, axis_below, step)                                          \
  __asm__ volatile(REPLACE("global_stride", "64", #axis_below ", %1")::"r"(map), \
                   "l"(sizeof(Element) * (ulong)(step))                          \
                   : "memory")
#define SET_REACH(map, axis, axis_below, reach)                                          \
  SET_AXIS(map, axis, (reach).size, skip_of(reach) << (reach).box_bits, skip_of(reach)); \
  SET_STEP(map, axis_below, (reach).step)

INLINE int skip_of(const Reach reach) { return reach.box_bits > 0 ? reach.stride : 1; }

// The engine rounds floats to TF32, where the units would truncate them.
#define ELEMENT_TYPE (HAS_NARROW ? 1 : 11)

// Five axes, with rows of 128 bytes swizzled.
INLINE void describe_tensor(uint map, const Patches patches, global const Element* tensor) {
  __asm__ volatile(REPLACE("global_address", "64", "%1") REPLACE("rank", "32", "4") REPLACE(
                       "elemtype", "32", "%2") REPLACE("interleave_layout", "32", "0")
                       REPLACE("swizzle_mode", "32", "3") REPLACE("fill_mode", "32", "0")::"r"(map),
                   "l"(tensor), "n"(ELEMENT_TYPE)
                   : "memory");
  SET_AXIS(map, 0, patches.channels, DEPTH, 1);
  SET_REACH(map, 1, 0, patches.x);
  SET_REACH(map, 2, 1, patches.y);
  SET_REACH(map, 3, 2, patches.image);
  SET_AXIS(map, 4, patches.runs, 1, 1);
  SET_STEP(map, 3, patches.run_step);
}

// True for one lane of the warp. The assembler then knows that the others take no part.
INLINE bool is_elected(void) {
  uint elected;
  __asm__ volatile("{ .reg .pred p; elect.sync _|p, 0xffffffff; selp.u32 %0, 1, 0, p; }"
                   : "=r"(elected));
  return elected;
}

// The engine reads a map from global memory, where each group keeps its own. A whole warp must call
// this.
INLINE void publish_map(uint draft, const Patches patches, global const Element* tensor,
                        global uchar* map) {
  __asm__ volatile("st.shared.b32 [%0], 0;" ::"r"(draft + 4 * lane()) : "memory");
  await_warp();
  if (lane() == 0) describe_tensor(draft, patches, tensor);
  await_warp();
  __asm__ volatile(ON_SM_90A("tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic."
                             "release.gpu.sync.aligned [%0], [%1], 128;")
                       ON_SM_90A("fence.proxy.tensormap::generic.acquire.gpu [%0], 128;")::"l"(map),
                   "r"(draft)
                   : "memory");
  // Some assemblers do not wait for the fence without this.
  __asm__ volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0;" ::: "memory");
  await_warp();
}

INLINE void order_block(uint to, global const uchar* map, const Corner corner, uint barrier) {
  __asm__ volatile(
      "cp.async.bulk.tensor.5d.shared::cluster.global.tile.mbarrier::complete_tx::bytes"
      " [%0], [%1, {%3, %4, %5, %6, %7}], [%2];" ::"r"(to),
      "l"(map), "r"(barrier), "r"(corner.channel), "r"(corner.x), "r"(corner.y), "r"(corner.image),
      "r"(corner.run)
      : "memory");
}

// A warp goes through one operand of all of the group's shares, as far ahead as the ring allows.
INLINE void fill_ring(Ring ring, const BlockProduct product, const bool is_a,
                      global const Element* tensor, global uchar* maps) {
  const int first = is_a ? 0 : BLOCKS_M, blocks = is_a ? BLOCKS_M : BLOCKS_N;
  global uchar* map = maps + (get_group_id(0) * 2 + is_a) * MAP_BYTES;
  publish_map(ring.maps + is_a * MAP_BYTES, is_a ? product.a : product.b, tensor, map);
  if (!is_elected()) return;

  uint to_fill = !is_a && product.keeps_b ? product.stages : UINT_MAX;
  for (uint index = get_group_id(0); index < product.shares; index += get_num_groups(0)) {
    const Share share = share_of(product, index);
#pragma unroll 1
    for (uint step = share.begin; step < share.end; ++step, advance(&ring, product.stages)) {
      Corner corners[BLOCKS];
#pragma unroll
      for (int i = 0; i < blocks; ++i) corners[i] = corner_of(product, share, first + i, step);
      const uint barrier = is_full(ring, ring.stage);
      await_phase(is_free(ring, ring.stage), ring.phase ^ 1);
      __asm__ volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(barrier),
                       "r"(is_a || to_fill > 0 ? blocks * BLOCK_BYTES : 0)
                       : "memory");
      if (!is_a && to_fill == 0) continue;
      --to_fill;
      const uint start = ring.stages + ring.stage * STAGE_BYTES + first * BLOCK_BYTES;
#pragma unroll
      for (int row = 0; row < blocks * BLOCK; row += places_in(first)) {
        order_block(start + row * ROW_BYTES, map, corners[row / BLOCK], barrier);
        corners[row / BLOCK].channel += DEPTH;
      }
    }
  }
}
#else
INLINE void free_stage(const Ring ring, uint stage) {}
#endif
