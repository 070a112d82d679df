// What the host passes to conv/depthwise.cl.
#pragma once

#include "lib/view.h"

// The strips lie in the result; for the weights' gradient, in the output.
typedef struct {
  Int items, channels;
  Int source_height, source_width, strips_height, pad_y, pad_x;
  Int strips_in_all, lanes;  // for the weights' gradient
  Divisor vectors, strips_width, strips;
  Epilogue epilogue;
} Depthwise;
