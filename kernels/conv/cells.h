// What the host passes to conv/cells.cl.
#pragma once

#include "lib/view.h"

// Along one axis, pixel d of a cell and tap u of its filter come to this far from the first tap of
// the layer's own filter: first + d * per_pixel + u * per_tap.
typedef struct {
  Divisor pixels, taps, dilation;
  Int first, per_pixel, per_tap;
  Int filter, step;  // the layer's own taps, and the elements from one to the next
} CellAxis;

typedef struct {
  CellAxis y, x;
  Divisor sources, results;  // channels
  Int items, channels_last;
  Int filters;                 // without those that only fill up a vector
  Int per_source, per_result;  // the steps in the layer's own weights
} CellFilters;

// A line is a row of a plane in NCHW, and a row with all of its channels in NHWC.
typedef struct {
  Int items;
  Divisor vectors, lines, planes;  // of a line, a plane and an image
  Divisor cell_length, cell_height;
  Divisor channels;                                      // in a line
  Int per_image, per_plane, per_row_of_cells, per_cell;  // the steps in the sums
  Int per_line, per_element;                             // within a cell
  Epilogue epilogue;
} CellResults;
