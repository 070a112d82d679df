// What the host passes to the kernels of batch normalisation.
#pragma once
#include "norm/moments.h"

// On the rows core, row r is run r / channels of channel r % channels. A run is a stretch of one
// image's plane, or of the batch where planes are single values. On the channels core in NCHW, a
// run lies abreast for each vector of a plane.
typedef struct {
  Int channels, runs;  // the second of one channel
  Cuts cuts;
  Int per_run, per_channel;
  Int step;  // between the values of a run; on a CPU in NHWC, between its rows
  float epsilon, momentum;
  Int training, accumulate;
  float alpha, beta;  // of the activation
  Int pitch;          // the elements of a pixel, or in NCHW of an image
  Int columns,
      blocks;  // in NHWC: a group's vectors or on a CPU its channels, and the groups to a run
} Runs;

// A channel's result = (x - origin - mean) * slope + g * gain + offset, where the origin lies near
// the mean. Scratch has all of the channels' origins, then their means, and so on.
enum { ORIGIN, MEAN, SLOPE, GAIN, OFFSET, TERMS_OF_A_FORMULA };
