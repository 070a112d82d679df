#pragma once
#include "strided/walk.h"

typedef struct {
  Int input, filter, output, padding, stride, dilation;
} Sliding;

// Channels are those of one group. Strides are of samples or filters, channels, and voxels or taps.
typedef struct {
  Int batch, groups, channels, out_channels;
  Sliding z, y, x;
  Strides input, weights, output;
  Int accumulate;
} Volumes;
