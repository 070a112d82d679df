// What the host passes to conv/planes.cl.
#pragma once
#include "lib/view.h"

typedef struct {
  Int input, filter, output, padding, dilation;
  Divisor stride;
  Int padded, margin;  // the length of the source's padded copy, and where the source starts in it
} PlaneAxis;

typedef struct {
  PlaneAxis y, x;
  Int batch, images_per_item, channels;
  Divisor blocks;  // of eight channels
  Epilogue epilogue;
} DepthwisePlanes;
