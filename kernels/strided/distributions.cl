// Random's distributions. Element i takes number i % 4 of counter i / 4.
#include "lib/philox.cl"
#include "strided/types.cl"

// In the order of Random::Distribution.
enum { UNIFORM, NORMAL, BERNOULLI };

#define PARAMETERS                                                                    \
  int distribution, uint seed_low, uint seed_high, float low, float high, float mean, \
      float deviation, float probability
#define DRAWN(counter, type) \
  drawn(counter, type, distribution, seed_low, seed_high, low, high, mean, deviation, probability)

INLINE float4 as_stored(int type, float4 value) {
  ushort4 rounded;
  if (type == TYPE_FLOAT16) {
    ROUND_TO_FLOAT16(4, value, rounded);
    return WIDEN_FLOAT16(4, rounded);
  }
  ROUND_TO_BFLOAT16(4, value, rounded);
  return type == TYPE_BFLOAT16 ? WIDEN_BFLOAT16(4, rounded) : value;
}

INLINE float4 drawn(uint counter, int type, PARAMETERS) {
  const float4 unit = convert_float4(philox(counter, seed_low, seed_high) >> 8) * 0x1p-24f;
  if (distribution == BERNOULLI) return unit < probability ? (float4)1 : (float4)0;
  if (distribution == UNIFORM) {
    const float4 value = as_stored(type, fma(unit, high - low, low));
    return value < high ? value : low;
  }
  // Box and Muller's transform.
  const float2 radius = sqrt(-2 * log(1 - unit.even)), angle = 2 * unit.odd;
  return mean + deviation * (float4)(radius * cospi(angle), radius * sinpi(angle)).s0213;
}
