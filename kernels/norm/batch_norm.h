// What the host passes to the kernels of batch normalisation.
#pragma once
#include "lib/view.h"
#include "norm/moments.h"

// Row r is run r / channels of channel r % channels. A run is one image's
// plane, or a stretch of the batch where planes are single values.
typedef struct {
  Int channels, values, runs;  // the last two of one channel
  Int run_length, per_run, per_channel, step;
  float epsilon, momentum;
  Int training, accumulate;
  float alpha, beta;  // of the activation
  // On the channels core in NCHW, so many runs lie abreast, one for each vector of a plane. Each of
  // those places has `depth` values in all.
  Divisor abreast;
  Int depth;
  Int pitch;            // on the channels core: the elements of a pixel, or in NCHW of an image
  Int columns, blocks;  // on the channels core: a group's vectors, and the groups to a run
} Runs;

// A channel's result = (x - origin - mean) * slope + g * gain + offset, where the origin lies near
// the mean. Scratch has all of the channels' origins, then their means, and so on.
enum { ORIGIN, MEAN, SLOPE, GAIN, OFFSET, TERMS_OF_A_FORMULA };
