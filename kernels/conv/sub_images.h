// What the host passes to conv/sub_images.cl.
#pragma once

#include "lib/view.h"

typedef struct {
  Int items;  // the elements of the sub-images
  Int height, width;
  Divisor inner, planes;  // the channels in NHWC and in NCHW; the other is 1
  Divisor sub_height, sub_width, dilation_y, dilation_x;
  Int accumulate;
} SubImages;
