#pragma once
#include "lib/view.h"

typedef struct {
  Int rows, columns;
  Divisor lines;  // of a row
  Int accumulate;
} Sheet;
