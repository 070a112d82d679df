#pragma once
#include "strided/walk.h"

// The tensors are a, b, c and the output. Work-items go down a band of columns before the next.
typedef struct {
  Walk outer;
  Strides across, down;
  Int items, columns, rows;
  Int is_spread;  // a line's elements lie a band apart, so that neighbours take neighbours
  Divisor band, row_blocks, bands;
} Blocking;
