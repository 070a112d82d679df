#pragma once
#include "lib/shared.h"

// The first index that was out of range, and the size of its axis; all zeros if there was none.
typedef struct {
  uint size, low, high;
} BadIndex;

// The axis that indices name places on.
typedef struct {
  Int size, step;
  Int least;    // of the indices: below 0, they count from the end
  Int skipped;  // a place that a scatter leaves alone, or -1
  Int type;
} Indexed;
