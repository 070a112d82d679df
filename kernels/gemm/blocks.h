// What the host passes to the block loops.
#pragma once

#include "gemm/patches.h"

typedef struct {
  Patches a, b;
  Lines rows, columns;  // of c; the rows only if a's columns run along them
  View c;
  Epilogue epilogue;
  Int c_is_narrow, c_has_vectors, c_runs_down, bias_is_narrow;
  Int is_plain;  // each row of c is one run, which needs nothing added but a bias for each column
  Uint steps, steps_per_split;  // each is a block of the depth
  Uint shares;
  Uint stages;  // that it uses
  Int keeps_b;  // a stage gets the same blocks of b each time, and so fetches them once
  Divisor band, tiles_m, bands, count;
} BlockProduct;
