// What the host passes to conv/winograd.cl.
#pragma once
#include "lib/view.h"

// Tiles cover each dilation phase of a tensor's planes apart.
typedef struct {
  Int elements, channels, height, width, top, left;
  Int tiles, per_point, per_channel, per_tile;  // the last three are strides of the points
  Uint items;
  Divisor fastest, tiles_x, tiles_y, dilation_x, dilation_y;
} Tiling;

// The points of the weights are [point][row][column], in rows of `leading_dim`.
typedef struct {
  Int rows, columns, per_row, per_column;  // the last two are strides of the weights
  Int leading_dim, per_point, flipped, accumulate;
  Divisor items_per_row;
} Filters;
