// What the host passes to conv/flat.cl.
#pragma once
#include "lib/view.h"

// With r counted from the band's first row, pixel
//   (top + r * stride_y + i, left + c * stride_x + j)
// lies in plane i * stride_x + j of its channel, at r * row_stride + c.
typedef struct {
  Int channels, height, width;  // of one group
  Int top, left, stride_y, stride_x;
  Int columns;      // of a plane, that hold pixels
  Int rows, plane;  // a plane's rows, and its floats with room to spare
} Side;

// A unit is one band of one group of one image; or one segment of that, where rows are long.
typedef struct {
  Side source, result;  // for a weight gradient, the input and the output
  Int backward, filter_height, filter_width, dilation_y, dilation_x;
  Int row_stride, band_rows, bands, segment_columns, segments;
  Int groups, units, units_per_item;
  Epilogue epilogue;
} Flat;
