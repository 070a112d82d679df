// What the host passes to every kernel of pooling.
#pragma once
#include "lib/shared.h"

typedef struct {
  Int planes, height, width, out_height, out_width;
  Int window_height, window_width, pad_y, pad_x, stride_y, stride_x;
  Int dilation_y, dilation_x;
  Int is_max, counts_padding, accumulate;
  Int interleaved;  // planes whose pixels alternate in memory: the channels in NHWC, or else 1
} Pooling;
