// The activations and their slopes, on floats. A program may define Real as a vector first, and
// EXP_OF_NEGATIVE as that function of lib/exp.cl for it.
#include "lib/activation.h"
#include "lib/common.cl"

#ifndef Real
#define Real float
#endif

INLINE Real logistic(Real x) { return 1.0f / (1.0f + exp(-x)); }

#if defined(EXP_OF_NEGATIVE) && defined(__x86_64__)
// PoCL's erf takes 25 cycles for each element. The polynomial is a minimax fit to the tail over its
// Gaussian factor, with a relative error of 2e-7.
INLINE Real normal_cdf(Real x) {
  const Real t = 1.0f / (1.0f + 0.3125f * fabs(x));
  const Real high = -0.00264209024f + t * (0.138418239f + t * (-0.134730591f + t * 0.0350821264f));
  const Real fit =
      0.124666327f + t * (0.124845832f + t * (0.110010469f + t * (0.104349786f + t * high)));
  const Real tail = t * fit * EXP_OF_NEGATIVE(-0.5f * x * x);
  return x < 0.0f ? tail : 1.0f - tail;
}
#else
INLINE Real normal_cdf(Real x) { return 0.5f + 0.5f * erf(x * M_SQRT1_2_F); }
#endif

// GELU's approximation of normal_cdf is (1 + tanh(u)) / 2 with u = sqrt(2 / pi) * (x + CUBIC *
// x^3), which is logistic(2 * u).
#define CUBIC 0.044715f
#define TWICE_ROOT_2_BY_PI (M_2_SQRTPI_F * M_SQRT2_F)
INLINE Real approximate_cdf(Real x) {
  return logistic(TWICE_ROOT_2_BY_PI * x * (1.0f + CUBIC * x * x));
}

INLINE Real hard_sigmoid(Real x) {
  return x <= -3.0f ? (Real)0.0f : x >= 3.0f ? (Real)1.0f : (x + 3.0f) * (1.0f / 6);
}

// The comparisons let NaN through.
INLINE Real activated(const Activation activation, Real x) {
  switch (activation.kind) {
    case RELU:
      return x < 0.0f ? (Real)0.0f : x;
    case RELU6:
      return x < 0.0f ? (Real)0.0f : x > 6.0f ? (Real)6.0f : x;
    case LEAKY_RELU:
      return x < 0.0f ? activation.alpha * x : x;
    case ELU:
      return x < 0.0f ? activation.alpha * expm1(x) : x;
    case TANH:
    case SCALED_TANH:
      return activation.alpha * tanh(activation.beta * x);
    case SIGMOID:
      return logistic(x);
    case HARD_SIGMOID:
      return hard_sigmoid(x);
    case HARD_SWISH:
      return x * hard_sigmoid(x);
    case SILU:
      return x * logistic(x);
    case GELU:
      return x * normal_cdf(x);
    case GELU_TANH:
      return x * approximate_cdf(x);
    default:
      return x;
  }
}

// The gradient of the input, for the activations whose output `y` tells their slope. Each
// comparison sends NaN the way that PyTorch's does.
INLINE Real gradient_from_output(const Activation activation, Real grad_output, Real y) {
  const float alpha = activation.alpha;
  switch (activation.kind) {
    case RELU:
      return y <= 0.0f ? (Real)0.0f : grad_output;
    case RELU6:
      return y > 0.0f && y < 6.0f ? grad_output : (Real)0.0f;
    case LEAKY_RELU:
      return y > 0.0f ? grad_output : alpha * grad_output;
    case ELU:
      return y > 0.0f ? grad_output : (y + alpha) * grad_output;
    case TANH:
    case SCALED_TANH:
      return activation.beta * (alpha - y * y * (1 / alpha)) * grad_output;
    case SIGMOID:
      return y * (1.0f - y) * grad_output;
    case HARD_SIGMOID:
      return y > 0.0f && y < 1.0f ? grad_output * (1.0f / 6) : (Real)0.0f;
    default:
      return grad_output;
  }
}

INLINE bool needs_input(const Activation activation) {
  return activation.kind == GELU || activation.kind == GELU_TANH || activation.kind == SILU ||
         activation.kind == HARD_SWISH;
}

// `point` is the input for those that need it, and the output for the others.
INLINE Real gradient_at(const Activation activation, Real grad_output, Real point) {
  if (activation.kind == GELU) {
    const Real density = exp(-0.5f * point * point) * (0.5f * M_2_SQRTPI_F * M_SQRT1_2_F);
    return (normal_cdf(point) + point * density) * grad_output;
  }
  if (activation.kind == GELU_TANH) {
    const Real gate = approximate_cdf(point);
    // Far from 0 this is 0, and must be multiplied first, or the cube would overflow.
    const Real bend = TWICE_ROOT_2_BY_PI * gate * (1.0f - gate) * point;
    return (gate + bend + 3 * CUBIC * bend * point * point) * grad_output;
  }
  if (activation.kind == HARD_SWISH)
    return point <= -3.0f  ? (Real)0.0f
           : point >= 3.0f ? grad_output
                           : (point * (1.0f / 3) + 0.5f) * grad_output;
  if (activation.kind == SILU) {
    const Real gate = logistic(point);
    return gate * (1.0f + point * (1.0f - gate)) * grad_output;
  }
  return gradient_from_output(activation, grad_output, point);
}
