#pragma once
#include "strided/walk.h"

// A tensor as the references of the strided core go through it: in row-major order, with no axes
// merged. The innermost axis is first.
typedef struct {
  int type, axes;
  int sizes[MOST_AXES], strides[MOST_AXES];
} Plainly;
