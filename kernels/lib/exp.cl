// exp for arguments that are at most 1, as softmax's are. PoCL's own serves any argument, and takes
// as long as all the rest of that layer.
#include "lib/common.cl"

// 2^n * exp(r) with |r| <= ln(2) / 2, within two roundings. What would be subnormal is 0.
#define DEFINE_EXP_OF_NEGATIVE(width)                                                              \
  INLINE float##width exp_of_negative##width(float##width x) {                                     \
    const float rounder = 0x1.8p23f, log2_head = 0x1.63p-1f, log2_tail = -0x1.bd0106p-13f;         \
    const float##width rounded = x * M_LOG2E_F + rounder, n = rounded - rounder;                   \
    const float##width r = x - n * log2_head - n * log2_tail;                                      \
    const float##width high = 1.0f / 24 + r * (1.0f / 120 + r * (1.0f / 720 + r * (1.0f / 5040))); \
    const float##width series = 1 + r * (1 + r * (0.5f + r * (1.0f / 6 + r * high)));              \
    return x < -87.0f ? 0 : series * as_float##width((as_uint##width(rounded) + 127) << 23);       \
  }
DEFINE_EXP_OF_NEGATIVE(4)
DEFINE_EXP_OF_NEGATIVE(8)
DEFINE_EXP_OF_NEGATIVE(16)

// A GPU has an instruction for it. The product's rounding matters only where the result is tiny.
#define EXP_ON_A_GPU(x) native_exp2((x)*M_LOG2E_F)
#define exp_of_negative1 EXP_ON_A_GPU
