// What the host passes to conv/stack.cl.
#pragma once

#include "lib/view.h"

typedef struct {
  Int items;
  Int height, width;  // of the source
  Int top, left, stride, dilation;
  Int stacked;  // channels of a stack, without its zeros
  Int rows;     // of stacks in an image
  Divisor channels, pieces, columns, row_groups;
} Stacking;
