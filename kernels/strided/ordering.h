#pragma once
#include "strided/walk.h"

// Lines of an input, and of its indices.
typedef struct {
  Walk lines;
  Divisor length;
  Strides along;
  Int items, input_type, indices_type, descending;
} Ordering;
