#pragma once
#include "strided/walk.h"

// Strides are those of samples, channels and pixels.
typedef struct {
  Int batch, channels, pixels, groups;
  Strides strides;
  float epsilon;
  Int accumulate;
} Grouping;

// Of the lines that work-items take. The walk counts samples, channels, pixels and partial sums.
typedef struct {
  Walk walk;
  Int items;
  Int is_along_pixels;  // else along channels
  Int pixel_step;       // from one of a work-item's lines to its next
  Int partial_sums;     // of each kind
} GroupLines;

// Scratch has planes of [batch][channels]. A result is
// (x - MEAN) * PER_DEVIATION + g * PER_GRADIENT + CONSTANT.
enum {
  PLANE_OF_SUM,
  PLANE_OF_PRODUCTS,
  PLANE_OF_MEAN,
  PLANE_OF_PER_DEVIATION,
  PLANE_OF_PER_GRADIENT,
  PLANE_OF_CONSTANT,
  PLANES_OF_GROUPS
};
