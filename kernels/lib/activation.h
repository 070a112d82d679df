// The public struct Activation, as a kernel takes it.
#pragma once
#include "lib/shared.h"

// In the order of Activation::Kind.
enum {
  NONE,
  RELU,
  TANH,
  SIGMOID,
  ELU,
  LEAKY_RELU,
  SCALED_TANH,
  GELU,
  SILU,
  GELU_TANH,
  RELU6,
  HARD_SIGMOID,
  HARD_SWISH,
  KINDS
};

typedef struct {
  Int kind;
  float alpha, beta;
} Activation;
