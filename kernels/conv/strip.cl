// What the direct GPU kernels and the depthwise ones share: the column of inputs under a vertical
// strip of outputs.
//   TAP_ROWS  of the filter, that the column serves at once: all, or a block of a tall filter's. A
//             block is a multiple of STRIDE_Y if BACKWARD
#include "conv/direct.h"
#include "lib/tensor.cl"
#include "lib/view.cl"

#define ROW_BLOCKS ((FILTER_H + TAP_ROWS - 1) / TAP_ROWS)
#define FOR_ROW_BLOCKS(first) \
  _Pragma("unroll 1") for (int first = 0; first < FILTER_H; first += TAP_ROWS)
#define HAS_ROW(row) (FILTER_H % TAP_ROWS == 0 || (row) < FILTER_H)

#define REACH ((TAP_ROWS - 1) * DILATION_Y)
#define FORWARD_WINDOW ((STRIP - 1) * STRIDE_Y + REACH + 1)

#if BACKWARD
// A pixel meets only the taps of its stride phase. Strips start at phase 0, so which those are
// is known at compile time down a strip.
#define REACH_ROWS ((REACH + STRIDE_Y - 1) / STRIDE_Y)
#define WINDOW (REACH_ROWS + STRIP / STRIDE_Y)
#define TAP_COLUMNS ((FILTER_W + STRIDE_X - 1) / STRIDE_X)
#define MEETS(p, r) (((p) - (r)*DILATION_Y) % STRIDE_Y == 0)
#define WINDOW_ROW(p, r) (REACH_ROWS + ((p) - (r)*DILATION_Y) / STRIDE_Y)
#define WINDOW_SHIFT(first_row) (-(first_row) / STRIDE_Y * DILATION_Y)
#else
#define WINDOW FORWARD_WINDOW
#define TAP_COLUMNS FILTER_W
#define MEETS(p, r) true
#define WINDOW_ROW(p, r) ((p)*STRIDE_Y + (r)*DILATION_Y)
#define WINDOW_SHIFT(first_row) ((first_row)*DILATION_Y)
#endif

// A strip's first row in the result, the corner of its window in the source, and the first column
// of taps that it meets.
typedef struct {
  int top, window_y, window_x, first_tap;
} Strip;

INLINE Strip strip_at(int strip, int x, int pad_y, int pad_x) {
#if BACKWARD
  const int top = strip * STRIP - pad_y % STRIDE_Y;
  return (Strip){top, (top + pad_y) / STRIDE_Y - REACH_ROWS, (uint)(x + pad_x) / STRIDE_X,
                 (uint)(x + pad_x) % STRIDE_X};
#else
  const int top = strip * STRIP;
  return (Strip){top, top * STRIDE_Y - pad_y, x * STRIDE_X - pad_x, 0};
#endif
}

// A place in a plane, which starts at element `plane` of the tensor.
typedef struct {
  global const Element* tensor;
  int plane, height, width, y, x;
} Corner;

// Loads `rows` pixels down from the corner, `shift` columns to its right. Those outside the plane
// are zero.
INLINE void load_column(float* values, const int rows, const Corner corner, int shift,
                        bool wanted) {
  const int x = corner.x + shift;
  const uint visible_rows = wanted && (uint)x < corner.width ? corner.height : 0;
  global const Element* column = corner.tensor + corner.plane + (corner.y * corner.width + x);
#pragma unroll
  for (int i = 0; i < rows; ++i) {
    values[i] = (uint)(corner.y + i) < visible_rows ? load(&column[i * corner.width]) : 0;
  }
}
