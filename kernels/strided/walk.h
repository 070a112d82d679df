// A way through up to four tensors at once. See cores/strided/walk.hpp.
#pragma once
#include "lib/view.h"

// In the order of DataType. An operand that has no tensor has no type.
enum {
  TYPE_FLOAT32,
  TYPE_FLOAT16,
  TYPE_BFLOAT16,
  TYPE_INT32,
  TYPE_INT64,
  TYPE_BOOLEAN,
  TYPE_UINT8,
  NO_TYPE
};
enum { MOST_AXES = 8 };

typedef struct {
  int of[4];
} Strides;

// The innermost axis is first.
typedef struct {
  int axes;
  Divisor sizes[MOST_AXES];
  Strides strides[MOST_AXES];
} Walk;
