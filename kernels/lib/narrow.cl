// Between floats and the bits of a 16-bit type, singly and in vectors. `half` is only for storage,
// since arithmetic on it is an extension.
//   FLOAT16 or BFLOAT16  which type; with neither, there is none
#include "lib/common.cl"

#define WIDEN_FLOAT16(n, bits) vload_half##n(0, (const half*)&bits)
#define ROUND_TO_FLOAT16(n, value, rounded) vstore_half##n##_rte(value, 0, (half*)&rounded)
#define WIDEN_BFLOAT16(n, bits) as_float##n(convert_uint##n(bits) << 16)
#define ROUND_TO_BFLOAT16(n, value, rounded) \
  const uint##n bits = as_uint##n(value);    \
  rounded =                                  \
      convert_ushort##n((value == value ? bits + 0x7fffu + (bits >> 16 & 1u) : 0x7fc00000u) >> 16)

#if defined(FLOAT16)
#define HAS_NARROW 1
#define NARROW_NAME "f16"
#define WIDEN WIDEN_FLOAT16
#define ROUND ROUND_TO_FLOAT16
#else
#ifdef BFLOAT16
#define HAS_NARROW 1
#else
#define HAS_NARROW 0
#endif
#define NARROW_NAME "bf16"
#define WIDEN WIDEN_BFLOAT16
#define ROUND ROUND_TO_BFLOAT16
#endif

#ifdef NVIDIA_AMPERE  // or later, by a build option
// One instruction rounds two numbers.
INLINE uint narrowed_pair(float first, float second) {
  uint bits;
  __asm__("cvt.rn." NARROW_NAME "x2.f32 %0, %1, %2;" : "=r"(bits) : "f"(second), "f"(first));
  return bits;
}
#define DEFINE_ROUNDING(n)                                                   \
  INLINE ushort##n narrowed##n(float##n value) {                             \
    enum { COUNT = sizeof value / sizeof(float) };                           \
    const float* numbers = (const float*)&value;                             \
    union {                                                                  \
      uint pairs[(COUNT + 1) / 2];                                           \
      ushort##n whole;                                                       \
    } bits;                                                                  \
    _Pragma("unroll") for (int i = 0; i < COUNT; i += 2) bits.pairs[i / 2] = \
        narrowed_pair(numbers[i], COUNT > 1 ? numbers[i + 1] : 0);           \
    return bits.whole;                                                       \
  }
#else
#define DEFINE_ROUNDING(n)                       \
  INLINE ushort##n narrowed##n(float##n value) { \
    ushort##n rounded;                           \
    ROUND(n, value, rounded);                    \
    return rounded;                              \
  }
#define narrowed_pair(first, second) as_uint((ushort2)(narrowed(first), narrowed(second)))
#endif

#if HAS_NARROW
#define DEFINE_CONVERSIONS(n)                                           \
  INLINE float##n widened##n(ushort##n bits) { return WIDEN(n, bits); } \
  DEFINE_ROUNDING(n)
DEFINE_CONVERSIONS()
DEFINE_CONVERSIONS(2)
DEFINE_CONVERSIONS(4)
DEFINE_CONVERSIONS(8)
DEFINE_CONVERSIONS(16)

// Taken as words, bfloat16 needs one instruction to a number.
INLINE float2 widened_word(uint word) {
#ifdef BFLOAT16
  return (float2)(as_float(word << 16), as_float(word & 0xffff0000u));
#else
  return widened2(as_ushort2(word));
#endif
}
INLINE float8 widened_words(uint4 words) {
#ifdef BFLOAT16
  float8 numbers;
  numbers.even = as_float4(words << 16);
  numbers.odd = as_float4(words & 0xffff0000u);
  return numbers;
#else
  return widened8(as_ushort8(words));
#endif
}
#endif

// NVIDIA's compiler moves at most four numbers at once, so it must not see that four words are
// eight numbers.
INLINE uint4 as_opaque(uint4 words) {
#ifdef __NV_CL_C_VERSION
  uint a = words.s0, b = words.s1, c = words.s2, d = words.s3;
  __asm__("" : "+r"(a), "+r"(b), "+r"(c), "+r"(d));
  return (uint4)(a, b, c, d);
#else
  return words;
#endif
}
