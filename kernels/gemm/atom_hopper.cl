// Hopper's matrix instruction as an atom, in 16 bits or TF32. Four warps multiply a block of a by
// all of a tile's blocks of b, a quarter of the depth at a time, straight from local memory and
// asynchronously.
#include "gemm/blocks.cl"
#include "gemm/hopper.cl"

#define SUMS (BLOCKS_N * 32)
#define ATOM_DEPTH (DEPTH / 4)
// It cannot transpose floats, but it can take a from registers.
#define HOLDS_A (!HAS_NARROW && !A_ALONG_DEPTH)

// Word i of the four that a lane holds of a block of a.
INLINE uint held_by(uint lane, int i, local const uchar* block, int depth) {
  const uint line = warp() % 4 * 16 + lane / 4 + i % 2 * 8, k = depth + lane % 4 + i / 2 * 4;
  return *(local const uint*)(block + swizzled(line / DEPTH * DEPTH + k, line % DEPTH / 4) +
                              line % 4 * 4);
}

// One multiply's share of a block of a, which is given by its address in both forms.
#if !HOLDS_A
typedef ulong OfA;
INLINE OfA take_a(uint start, local const uchar* block, int depth) {
  return deeper(describe_operand(start, A_ALONG_DEPTH, BLOCK_BYTES), depth, A_ALONG_DEPTH);
}
#elif !STAND_IN
typedef uint4 OfA;
INLINE OfA take_a(uint start, local const uchar* block, int depth) {
  return (uint4)(held_by(lane(), 0, block, depth), held_by(lane(), 1, block, depth),
                 held_by(lane(), 2, block, depth), held_by(lane(), 3, block, depth));
}
#else
// With no exchange between lanes, a lane works out for itself what any other would have loaded.
typedef int2 OfA;
INLINE OfA take_a(uint start, local const uchar* block, int depth) { return (int2)(start, depth); }
#endif

#if !STAND_IN
#define SUM(i) sums[i]
#define ALL_SUMS PASTE(SUMS_, BLOCKS_N)

INLINE void begin_multiplies(float sums[SUMS]) {
  __asm__ volatile(ON_SM_90A("wgmma.fence.sync.aligned;") : ALL_SUMS::"memory");
}

INLINE void multiply_atom(float sums[SUMS], const OfA a, ulong b, local const uchar* room) {
#if HAS_NARROW
  __asm__ volatile(
      INSTRUCTION(BLOCKS_N, 16, NARROW_NAME, "%[a], %[b], 1, 1, 1, %[turn_a], %[turn_b]")
      : ALL_SUMS
      : [a] "l"(a), [b] "l"(b), [turn_a] "n"(1 - A_ALONG_DEPTH), [turn_b] "n"(1 - B_ALONG_DEPTH));
#elif HOLDS_A
  __asm__ volatile(INSTRUCTION(BLOCKS_N, 8, "tf32", "{%[a0], %[a1], %[a2], %[a3]}, %[b], 1, 1, 1")
                   : ALL_SUMS
                   : [a0] "r"(a.s0), [a1] "r"(a.s1), [a2] "r"(a.s2), [a3] "r"(a.s3), [b] "l"(b));
#else
  __asm__ volatile(INSTRUCTION(BLOCKS_N, 8, "tf32", "%[a], %[b], 1, 1, 1")
                   : ALL_SUMS
                   : [a] "l"(a), [b] "l"(b));
#endif
}

// Ends a batch of multiplies, and waits for the one before it; or for this one, if the next would
// overwrite its registers.
INLINE void end_multiplies(void) {
  __asm__ volatile(ON_SM_90A("wgmma.commit_group.sync.aligned;")
                       ON_SM_90A("wgmma.wait_group.sync.aligned %0;")::"n"(1 - HOLDS_A)
                   : "memory");
}

INLINE void await_multiplies(float sums[SUMS]) {
  __asm__ volatile(ON_SM_90A("wgmma.wait_group.sync.aligned 0;") : ALL_SUMS::"memory");
}
#else
INLINE float element_of_a(local const uchar* room, const OfA a, uint row, uint k) {
#if HOLDS_A
  return as_float(held_by(row % 8 * 4 + k % 4, k / 4 * 2 + row % 16 / 8, room + a.x, a.y));
#else
  return described(room, a, A_ALONG_DEPTH, row, k);
#endif
}

INLINE float sum_in_atom(local const uchar* room, const OfA a, ulong b, uint row, uint column) {
  float sum = 0;
#pragma unroll 1
  for (uint k = 0; k < ATOM_DEPTH; ++k)
    sum += element_of_a(room, a, row, k) * described(room, b, B_ALONG_DEPTH, column, k);
  return sum;
}

INLINE void multiply_atom(float sums[SUMS], const OfA a, ulong b, local const uchar* room) {
#pragma unroll 1
  for (uint i = 0; i < SUMS; ++i) {
    sums[i] += sum_in_atom(room, a, b, warp() % 4 * 16 + lane() / 4 + i % 4 / 2 * 8,
                           i / 4 * 8 + lane() % 4 * 2 + i % 2);
  }
}

INLINE void begin_multiplies(float sums[SUMS]) {}
INLINE void end_multiplies(void) {}
INLINE void await_multiplies(float sums[SUMS]) {}
#endif
