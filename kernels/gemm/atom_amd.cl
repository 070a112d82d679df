// AMD's matrix instructions as an atom, which adds to 16 x 16 sums. Lane l has line l % 16 of both
// operands, and that column of the sums. It may have any depths, so long as both operands agree.
//   GENERATION  11 or 12 for RDNA's WMMA; 9 for CDNA's MFMA, which also takes floats
#include "gemm/stage.cl"

#define ATOM_M 16
#define ATOM_N 16
#define A_IN_ROWS false
#define WAVE (GENERATION == 9 ? 64 : 32)
#define ATOM_PIECES (GENERATION == 9 ? 4 : 2)
#define ATOM_SUMS (ATOM_M * ATOM_N / WAVE)
#define WAVE_ATTRIBUTE
#define HALVES_IN_A_TURN 2       // of the main loop, so that local addresses are constants
#define BRANCHES_ARE_CHEAP true  // the scalar unit masks the lanes

INLINE uint lane(void) { return (uint)get_local_id(0) % WAVE; }
INLINE uint wave(void) { return (uint)get_local_id(0) / WAVE; }

INLINE uint row_of_sum(int i) {
  return GENERATION == 11 ? 2 * i + lane() / 16 : lane() / 16 * ATOM_SUMS + i;
}

#if GENERATION == 11
typedef uint8 Held;
INLINE Held held_by(uint lane, const Fragment fragment) {
  return (uint8)(piece_of(fragment, lane % 16, 0), piece_of(fragment, lane % 16, 1));
}
#else
typedef uint4 Held;
INLINE Held held_by(uint lane, const Fragment fragment) {
  return piece_of(fragment, lane % 16, lane / 16);
}
#endif

#if GENERATION == 9
typedef float4 AtomSums;
#else
typedef float8 AtomSums;
#endif

#if STAND_IN
// With no exchange between lanes, a lane works out for itself what any other would have read.
typedef Fragment OfA, OfB;
#define read_a(fragment) (fragment)
#define read_b(fragment) (fragment)
INLINE void end_multiplies(AtomSums* sums, const int count) {}

INLINE float product_of_words(uint a, uint b) {
#if HAS_NARROW
  return widened((ushort)a) * widened((ushort)b) +
         widened((ushort)(a >> 16)) * widened((ushort)(b >> 16));
#else
  return as_float(a) * as_float(b);
#endif
}

// By the instruction sets' tables. On gfx11 each half of a wave has all depths, and the instruction
// needs the same in both. A read of 16 bytes from local memory must be aligned.
static __attribute__((noinline)) AtomSums multiply_atom(const OfA a, const OfB b, AtomSums sums) {
  if (((size_t)a.stage.pieces | (size_t)b.stage.pieces) % 16 != 0) return NAN;
  const uint sixteen = lane() / 16;
  for (uint first = 0; first < WAVE; first += 16) {
    const Held of_b = held_by(first + lane() % 16, b);
    for (int i = 0; i < ATOM_SUMS; ++i) {
      const uint row = GENERATION == 9    ? 4 * sixteen + i
                       : GENERATION == 11 ? 2 * i + sixteen
                                          : 8 * sixteen + i;
      const Held of_a = held_by(first + row, a);
      if (GENERATION == 11 && first > 0) {
        if (any(of_a != held_by(row, a)) || any(of_b != held_by(lane() % 16, b))) return NAN;
        continue;
      }
      for (int word = 0; word < vec_step(Held); ++word)
        ((float*)&sums)[i] += product_of_words(((uint*)&of_a)[word], ((uint*)&of_b)[word]);
    }
  }
  return sums;
}
#else
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
typedef Held OfA, OfB;
#define read_a(fragment) held_by(lane(), fragment)
#define read_b(fragment) held_by(lane(), fragment)

// The value of one of the four lanes that this one is among.
#define QUAD(value, i) __builtin_amdgcn_mov_dpp(value, 0x55 * i, 0xf, 0xf, true)
INLINE int from_neighbour(int value, const int i) {
  return i == 0   ? QUAD(value, 0)
         : i == 1 ? QUAD(value, 1)
         : i == 2 ? QUAD(value, 2)
                  : QUAD(value, 3);
}

// The compiler would put the multiplies off until after the next loads, and spill their operands.
// CDNA has the registers for that.
INLINE void end_multiplies(AtomSums* sums, const int count) {
#pragma unroll
  for (int i = 0; GENERATION != 9 && i < count; ++i) __asm__ volatile("" : "+v"(sums[i]));
}

// The WMMA functions exist only for waves of 32, so a driver that uses 64 fails to build them.
INLINE AtomSums multiply_atom(const OfA a, const OfB b, AtomSums sums) {
#if GENERATION == 11 && defined(BFLOAT16)
  return __builtin_amdgcn_wmma_f32_16x16x16_bf16_w32(as_short16(a), as_short16(b), sums);
#elif GENERATION == 11
  return __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(as_half16(a), as_half16(b), sums);
#elif GENERATION == 12 && defined(BFLOAT16)
  return __builtin_amdgcn_wmma_f32_16x16x16_bf16_w32_gfx12(as_short8(a), as_short8(b), sums);
#elif GENERATION == 12
  return __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12(as_half8(a), as_half8(b), sums);
#elif defined(BFLOAT16)
  sums = __builtin_amdgcn_mfma_f32_16x16x16bf16_1k(as_short4(a.lo), as_short4(b.lo), sums, 0, 0, 0);
  return __builtin_amdgcn_mfma_f32_16x16x16bf16_1k(as_short4(a.hi), as_short4(b.hi), sums, 0, 0, 0);
#elif defined(FLOAT16)
  sums = __builtin_amdgcn_mfma_f32_16x16x16f16(as_half4(a.lo), as_half4(b.lo), sums, 0, 0, 0);
  return __builtin_amdgcn_mfma_f32_16x16x16f16(as_half4(a.hi), as_half4(b.hi), sums, 0, 0, 0);
#else
#pragma unroll
  for (int i = 0; i < 4; ++i)
    sums = __builtin_amdgcn_mfma_f32_16x16x4f32(as_float4(a)[i], as_float4(b)[i], sums, 0, 0, 0);
  return sums;
#endif
}
#endif
