#pragma once
#include "strided/walk.h"

// The walk goes through the chunks of all lines. Its tensors are the input, the output, the chunks'
// totals, and a count of the chunks along a line.
typedef struct {
  Walk chunks;
  Int items, length, chunk;
  Strides along;
  Int multiplies, input_type, output_type;
} Scanning;
