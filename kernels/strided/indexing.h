#pragma once
#include "strided/indices.h"
#include "strided/walk.h"

// The tensors are the input, the indices or their sorted keys, and the output. A scatter's fourth
// counts along the indexed axis.
typedef struct {
  Walk outer;
  Strides across;
  Int items, length;
  Divisor lines;
  Indexed axis;
  Int accumulate;
} Indexing;
