// What the host passes to conv/single.cl.
#pragma once

#include "lib/view.h"

// The elements from one to the next, in each of the three tensors.
typedef struct {
  Int source, filter, result;
} Steps;

// One axis. Within a phase, place i and tap t meet pixel first + i * stride + t * dilation of the
// source. The result's pixels and the filter's taps are dealt out to the phases in turn.
typedef struct {
  Divisor phases, places, taps;
  Int first, stride, dilation;
  Int first_tap;  // of the first phase
  Int source_size, filter_size, result_size;
  Steps steps;
} Slide;

typedef struct {
  Slide y, x;
  Steps group;
  Int source_image_step, result_image_step;
  Int source_channel_step, filter_channel_step;
  Int filter_step, result_channel_step;
  Int images, filters, depth, tiles;
  Divisor channels, filter_tiles, place_tiles;
  Int channels_are_last, lanes_are_adjacent, lane_bits;
  Epilogue epilogue;
} Correlation;

enum { TILE_SIDE = 4 };
