#pragma once
#include "strided/walk.h"

// Each key head serves a group of query heads. Strides are those of samples, heads and rows.
typedef struct {
  Int batch, keys, depth;
  Divisor key_heads, group, queries;
  Strides query, key, value, output, mask;
  Int causal, accumulate;
  float scale;
  uint threshold;  // of dropout's words; 0 if there is none
  float kept;      // what a weight that is not dropped is multiplied by
} Attending;
