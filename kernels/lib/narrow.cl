// Between floats and the bits of a 16-bit type, singly and in vectors. `half` is only for storage,
// since arithmetic on it is an extension.
//   FLOAT16 or BFLOAT16  which type; with neither, there is none
#include "lib/common.cl"

#if defined(FLOAT16)
#define HAS_NARROW 1
#define DEFINE_CONVERSIONS(n)                                                                 \
  INLINE float##n widened##n(ushort##n bits) { return vload_half##n(0, (const half*)&bits); } \
  INLINE ushort##n narrowed##n(float##n value) {                                              \
    ushort##n bits;                                                                           \
    vstore_half##n##_rte(value, 0, (half*)&bits);                                             \
    return bits;                                                                              \
  }
#elif defined(BFLOAT16)
#define HAS_NARROW 1
#ifdef NVIDIA_AMPERE  // or later, by a build option
#define ROUND(n, value, rounded)                         \
  for (int i = 0; i < sizeof value / sizeof(float); ++i) \
  __asm__("cvt.rn.bf16.f32 %0, %1;" : "=h"(((ushort*)&rounded)[i]) : "f"(((float*)&value)[i]))
#else
#define ROUND(n, value, rounded)          \
  const uint##n bits = as_uint##n(value); \
  rounded =                               \
      convert_ushort##n((value == value ? bits + 0x7fffu + (bits >> 16 & 1u) : 0x7fc00000u) >> 16)
#endif
#define DEFINE_CONVERSIONS(n)                                                                     \
  INLINE float##n widened##n(ushort##n bits) { return as_float##n(convert_uint##n(bits) << 16); } \
  INLINE ushort##n narrowed##n(float##n value) {                                                  \
    ushort##n rounded;                                                                            \
    ROUND(n, value, rounded);                                                                     \
    return rounded;                                                                               \
  }
#else
#define HAS_NARROW 0
#define DEFINE_CONVERSIONS(n)
#endif

DEFINE_CONVERSIONS()
DEFINE_CONVERSIONS(4)
DEFINE_CONVERSIONS(8)
DEFINE_CONVERSIONS(16)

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
