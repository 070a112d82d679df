// What the host passes to conv/col2im.cl.
#pragma once

#include "lib/view.h"

// One axis of the convolution.
typedef struct {
  Divisor input, stride, dilation;
  Int output, padding, reach;  // from the filter's first tap to its last
  Int rows_per_tap, step;      // in the products, and in the result
} Spread;

typedef struct {
  Spread y, x;
  Divisor channels, groups;
  Int items, rows_per_group, rows_per_channel, row_length;
  Int channel_step, image_step;  // in the result
  Epilogue epilogue;
} Col2im;
