#pragma once
#include "strided/walk.h"

// A copy between two tensors, which are the walk's first. Its third counts planes of depth, and a
// place that has none is zero. With several taps, each is so much further on in the source and in
// the planes, and their sum is copied: that of those which meet a multiple of the stride.
typedef struct {
  Walk outer;
  Strides across;
  Int items, length;
  Divisor lines;
  Int first_plane, planes, per_plane;
  Int taps, per_tap, planes_per_tap;
  Divisor stride;
  Int accumulate;
} PlaneCopy;
