// Hopper's matrix instruction as an atom, in 16 bits or TF32. Four warps multiply a block of a by
// all of a tile's blocks of b, a quarter of the depth at a time, straight from local memory and
// asynchronously.
#include "gemm/blocks.cl"

#define SUMS (BLOCKS_N * 32)
#define ATOM_DEPTH (DEPTH / 4)
// It cannot transpose floats, but it can take a from registers.
#define HOLDS_A (!HAS_NARROW && !A_ALONG_DEPTH)

// How the instruction finds its operand in the blocks from a local address: in units of 16 bytes,
// their start, the step to the next 64 channels and the step to the next 8 places; and the swizzle.
INLINE ulong describe_operand(uint start, const bool along_depth) {
  const ulong next_channels = along_depth ? 16 : BLOCK_BYTES, next_places = 8 * ROW_BYTES;
  return (start & 0x3ffff) / 16 | next_channels / 16 << 16 | next_places / 16 << 32 | 1UL << 62;
}

INLINE ulong deeper(ulong operand, int depth, const bool along_depth) {
  return operand + depth * (along_depth ? sizeof(Element) : ROW_BYTES) / 16;
}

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
  return deeper(describe_operand(start, A_ALONG_DEPTH), depth, A_ALONG_DEPTH);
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
#define FOUR(i) "+f"(sums[i]), "+f"(sums[i + 1]), "+f"(sums[i + 2]), "+f"(sums[i + 3])
#define SIXTEEN(i) FOUR(i), FOUR(i + 4), FOUR(i + 8), FOUR(i + 12)
#define OPERANDS_1 SIXTEEN(0), SIXTEEN(16)
#define OPERANDS_2 OPERANDS_1, SIXTEEN(32), SIXTEEN(48)
#define OPERANDS_3 OPERANDS_2, SIXTEEN(64), SIXTEEN(80)
#define OPERANDS_4 OPERANDS_3, SIXTEEN(96), SIXTEEN(112)
#define NAMES_1                                            \
  "%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15," \
  "%16,%17,%18,%19,%20,%21,%22,%23,%24,%25,%26,%27,%28,%29,%30,%31"
#define NAMES_2                                                      \
  NAMES_1                                                            \
  ","                                                                \
  "%32,%33,%34,%35,%36,%37,%38,%39,%40,%41,%42,%43,%44,%45,%46,%47," \
  "%48,%49,%50,%51,%52,%53,%54,%55,%56,%57,%58,%59,%60,%61,%62,%63"
#define NAMES_3                                                      \
  NAMES_2                                                            \
  ","                                                                \
  "%64,%65,%66,%67,%68,%69,%70,%71,%72,%73,%74,%75,%76,%77,%78,%79," \
  "%80,%81,%82,%83,%84,%85,%86,%87,%88,%89,%90,%91,%92,%93,%94,%95"
#define NAMES_4                                                                  \
  NAMES_3                                                                        \
  ","                                                                            \
  "%96,%97,%98,%99,%100,%101,%102,%103,%104,%105,%106,%107,%108,%109,%110,%111," \
  "%112,%113,%114,%115,%116,%117,%118,%119,%120,%121,%122,%123,%124,%125,%126,%127"
#define COLUMNS_1 "64"
#define COLUMNS_2 "128"
#define COLUMNS_3 "192"
#define COLUMNS_4 "256"
#define INSTRUCTION(depth, type, operands)                 \
  ON_SM_90A("wgmma.mma_async.sync.aligned.m64n" PASTE(     \
      COLUMNS_, BLOCKS_N) "k" #depth ".f32." type "." type \
                          " {" PASTE(NAMES_, BLOCKS_N) "}, " operands ";")
#define ALL_SUMS PASTE(OPERANDS_, BLOCKS_N)

INLINE void begin_multiplies(float sums[SUMS]) {
  __asm__ volatile(ON_SM_90A("wgmma.fence.sync.aligned;") : ALL_SUMS::"memory");
}

INLINE void multiply_atom(float sums[SUMS], const OfA a, ulong b, local const uchar* room) {
#if HAS_NARROW
  __asm__ volatile(
      INSTRUCTION(16, NARROW_NAME, "%[a], %[b], 1, 1, 1, %[turn_a], %[turn_b]")
      : ALL_SUMS
      : [a] "l"(a), [b] "l"(b), [turn_a] "n"(1 - A_ALONG_DEPTH), [turn_b] "n"(1 - B_ALONG_DEPTH));
#elif HOLDS_A
  __asm__ volatile(INSTRUCTION(8, "tf32", "{%[a0], %[a1], %[a2], %[a3]}, %[b], 1, 1, 1")
                   : ALL_SUMS
                   : [a0] "r"(a.s0), [a1] "r"(a.s1), [a2] "r"(a.s2), [a3] "r"(a.s3), [b] "l"(b));
#else
  __asm__ volatile(INSTRUCTION(8, "tf32", "%[a], %[b], 1, 1, 1")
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
// Local addresses count from `room`.
INLINE float described(local const uchar* room, ulong operand, bool along_depth, uint line,
                       uint k) {
  const uint start = (operand & 0x3fff) * 16, next_channels = (operand >> 16 & 0x3fff) * 16,
             next_places = (operand >> 32 & 0x3fff) * 16;
  const uint place = along_depth ? line : k, channel = along_depth ? k : line;
  const uint at = start + place / 8 * next_places + place % 8 * 128 +
                  channel / DEPTH * next_channels + channel % DEPTH * sizeof(Element);
  room += at ^ (at >> 7 & 7) << 4;
  return IF_NARROW(true, widened(*(local const ushort*)room), *(local const float*)room);
}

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
