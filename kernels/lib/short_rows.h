// What the host passes to every kernel of the short rows core.
#pragma once
#include "lib/view.h"

typedef struct {
  Int rows, rows_per_tile;
  Divisor length;
} Tiles;
