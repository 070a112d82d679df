// What the host passes to reference/norm.cl.
#pragma once
#include "lib/activation.h"

// The tensor is [outer][sets][inner]. Weights go with the sets, or else with the inner index.
typedef struct {
  Int outer, sets, inner, by_set, is_centred;
  float epsilon, momentum;
  Int training, accumulate;
  Activation activation;
  Int lanes, inner_lanes;
} Norm;

// x is normalised as (x - estimate - correction) * scale.
typedef struct {
  float estimate, correction;
  float variance, scale;
} Statistics;
