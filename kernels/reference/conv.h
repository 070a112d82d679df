// What the host passes to reference/conv.cl.
#pragma once
#include "lib/activation.h"

// Of a tensor's four dimensions, in the order of the definition.
typedef struct {
  Int outer, channel, y, x;
} ImageStrides;

typedef struct {
  Int batch, groups, channels, out_channels;
  Int height, width, filter_height, filter_width, out_height, out_width;
  Int pad_y, pad_x, stride_y, stride_x, dilation_y, dilation_x;
  ImageStrides input, weights, output;
  Activation of_gates, of_result;
  Int accumulate;
} Conv;
