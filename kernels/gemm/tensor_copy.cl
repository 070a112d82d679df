// Hopper's tensor copy engine fills a ring of stages with blocks, and pads them with zeros. One
// work-item gives it its orders. Each stage has a barrier that says it is full, and one that says
// it is free again.
#include "gemm/blocks.cl"

#define MAP_BYTES 128
// For two tensor maps, and then the barriers.
#define RING_BYTES (2 * MAP_BYTES + 16 * STAGES)

// All are local addresses.
typedef struct {
  uint stages, maps;
  uint stage, phase;  // the present ones
} Ring;

INLINE void advance(Ring* ring) {
  if (++ring->stage < STAGES) return;
  ring->stage = 0;
  ring->phase ^= 1;
}

#if !STAND_IN
INLINE uint is_full(const Ring ring, uint stage) { return ring.maps + 2 * MAP_BYTES + 8 * stage; }
INLINE uint is_free(const Ring ring, uint stage) { return is_full(ring, STAGES + stage); }

// The whole group must call it. `readers` must each free a stage.
INLINE void open_ring(const Ring ring, uint readers) {
  if (get_local_id(0) < 2 * STAGES) {
    const uint arrivals = get_local_id(0) < STAGES ? 1 : readers;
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
#define SET_STEP(map, axis_below, step)                                                           \
  __asm__ volatile(REPLACE("global_stride", "64", #axis_below ", %1")::"r"(map), "l"(2L * (step)) \
                   : "memory")
#define SET_REACH(map, axis, axis_below, reach)                                          \
  SET_AXIS(map, axis, (reach).size, skip_of(reach) << (reach).box_bits, skip_of(reach)); \
  SET_STEP(map, axis_below, (reach).step)

INLINE int skip_of(const Reach reach) { return reach.box_bits > 0 ? reach.stride : 1; }

// Five axes of 16-bit elements, with rows of 128 bytes swizzled.
INLINE void describe_tensor(uint map, const Patches patches, global const Element* tensor) {
  __asm__ volatile(REPLACE("global_address", "64", "%1") REPLACE("rank", "32", "4") REPLACE(
                       "elemtype", "32", "1") REPLACE("interleave_layout", "32", "0")
                       REPLACE("swizzle_mode", "32", "3") REPLACE("fill_mode", "32", "0")::"r"(map),
                   "l"(tensor)
                   : "memory");
  SET_AXIS(map, 0, patches.channels, BLOCK, 1);
  SET_REACH(map, 1, 0, patches.x);
  SET_REACH(map, 2, 1, patches.y);
  SET_REACH(map, 3, 2, patches.image);
  SET_AXIS(map, 4, patches.runs, 1, 1);
  SET_STEP(map, 3, patches.run_step);
}

// The engine reads its maps from global memory, where each group keeps its own. A whole warp must
// call this.
INLINE void publish_maps(const Ring ring, const BlockProduct product, global const Element* a,
                         global const Element* b, global uchar* maps) {
  __asm__ volatile("st.shared.b64 [%0], 0;" ::"r"(ring.maps + 8 * lane()) : "memory");
  await_warp();
  if (lane() == 0) {
    describe_tensor(ring.maps, product.a, a);
    describe_tensor(ring.maps + MAP_BYTES, product.b, b);
  }
  await_warp();
#pragma unroll
  for (int i = 0; i < 2 * MAP_BYTES; i += MAP_BYTES) {
    __asm__ volatile(ON_SM_90A("tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic."
                               "release.gpu.sync.aligned [%0], [%1], 128;")::"l"(maps + i),
                     "r"(ring.maps + i)
                     : "memory");
  }
#pragma unroll
  for (int i = 0; i < 2 * MAP_BYTES; i += MAP_BYTES) {
    __asm__ volatile(
        ON_SM_90A("fence.proxy.tensormap::generic.acquire.gpu [%0], 128;")::"l"(maps + i)
        : "memory");
  }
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

// Goes through all of the group's shares, as far ahead as the ring allows.
INLINE void fill_ring(Ring ring, const BlockProduct product, global const uchar* maps) {
  for (uint index = get_group_id(0); index < product.shares; index += get_num_groups(0)) {
    const Share share = share_of(product, index);
#pragma unroll 1
    for (uint step = share.begin; step < share.end; ++step, advance(&ring)) {
      const uint barrier = is_full(ring, ring.stage);
      await_phase(is_free(ring, ring.stage), ring.phase ^ 1);
      __asm__ volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(barrier),
                       "n"(STAGE_BYTES)
                       : "memory");
#pragma unroll
      for (int block = 0; block < BLOCKS; ++block) {
        order_block(ring.stages + ring.stage * STAGE_BYTES + block * BLOCK_BYTES,
                    maps + (block < BLOCKS_M ? 0 : MAP_BYTES),
                    corner_of(product, share, block, step), barrier);
      }
    }
  }
}
#else
INLINE void free_stage(const Ring ring, uint stage) {}
#endif
