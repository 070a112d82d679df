// What the host passes to every kernel of the rows core.
#pragma once
#include "lib/shared.h"

typedef struct {
  Int rows, length, lane_bits;
  Int teams;
  Int stretches, stretch_length;  // of each row
  Int from_the_end;               // whether the first team takes the last stretch
} Rows;
