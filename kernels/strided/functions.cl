// Pointwise's functions, on Values: a Value or a vector of them.
//   FORMULAS  a case for each function of this program, from ops/strided/functions.cpp
#include "strided/types.cl"

// A constant comes as two words.
#define CONSTANT(name) uint name##_low, uint name##_high
#if INTEGERS
#define VALUE_OF(name) (long)upsample(name##_high, name##_low)
#else
#define VALUE_OF(name) as_float(name##_low)
#endif

#define truth(condition) ((condition) ? (Values)1 : (Values)0)

// These let NaN through.
INLINE Values lesser(Values a, Values b) { return a < b || a != a ? a : b; }
INLINE Values greater(Values a, Values b) { return a > b || a != a ? a : b; }

#if INTEGERS
// A CPU traps a division by 0, and that of the least integer by -1.
INLINE Values truncated_quotient(Values a, Values b) {
  const Values sign = b == 0 || b == -1 ? b : (Values)1;
  return a / (sign == 1 ? b : (Values)1) * sign;
}

INLINE Values modulus(Values a, Values b) { return b == 0 ? b : a - truncated_quotient(a, b) * b; }

INLINE Values power(Values base, Values exponent) {
  Values result = exponent < 0 && base != 1 && base != -1 ? (Values)0 : (Values)1;
  for (int bit = 0; bit < 63; ++bit, base *= base)
    result *= (exponent >> bit & 1) != 0 ? base : (Values)1;
  return result;
}
#else
// OpenCL's division may fall just short of a whole quotient, so its error is taken out.
INLINE Values truncated_quotient(Values a, Values b) {
  const Values near = a / b, nearer = near + fma(-near, b, a) / b;
  return trunc(isfinite(nearer) ? nearer : near);
}

INLINE Values modulus(Values a, Values b) { return fmod(a, b); }

// Two of Halley's steps from a first guess, which in the tails is Winitzki's. There erf would round
// away what is left to 1.
INLINE Values inverse_erf(Values a) {
  const Values size = fabs(a), logarithm = log((1 - size) * (1 + size));
  const Values shifted = M_2_PI_F / 0.147f + logarithm / 2;
  Values root = size < 0.5f ? size / M_2_SQRTPI_F
                            : sqrt(sqrt(shifted * shifted - logarithm / 0.147f) - shifted);
#pragma unroll 1
  for (int step = 0; step < 2; ++step) {
    const Values excess = size < 0.5f ? erf(root) - size : (1 - size) - erfc(root);
    const Values newton = excess * exp(root * root) / M_2_SQRTPI_F;
    root -= newton / (1 + root * newton);
  }
  return copysign(size == 1 ? (Values)INFINITY : root, a);
}
#endif

// It has the sign of b.
INLINE Values floored_modulus(Values a, Values b) {
  const Values rest = modulus(a, b);
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

INLINE Values floored_quotient(Values a, Values b) {
  const Values rest = modulus(a, b);
#if INTEGERS
  const Values whole = truncated_quotient(a, b);
#else
  const Values whole = b == 0 ? a / b : rint((a - rest) / b);
#endif
  return rest != 0 && (rest < 0) != (b < 0) && b != 0 ? whole - 1 : whole;
}

INLINE Values applied(int function, Values a, Values b, Values c, Value alpha) {
  switch (function) { FORMULAS }
  return a;
}
