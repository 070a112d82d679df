// What a pass over a row of inputs x and of gradients g leaves in scratch.
#pragma once
#include "lib/view.h"

// The mean is estimate + correction, which one float cannot hold.
typedef struct {
  float estimate, correction;
  float variance;    // mean of (x - mean)^2
  float gradient;    // sum of g
  float covariance;  // sum of g * (x - mean)
} Moments;

// How a set's values are cut into runs. So many runs lie abreast, as one for each image does, and
// each of those places has `depth` values in all.
typedef struct {
  Int values, run_length;
  Divisor abreast;
  Int depth;
} Cuts;
