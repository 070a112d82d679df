// Where a window of pooling lies in its plane.
#include "lib/tensor.cl"
#include "pool/pooling.h"

// The first of equal elements wins, and the last NaN.
INLINE bool beats(float value, float largest) { return value > largest | value != value; }

// From a window's first tap to its last.
INLINE int reach_y(const Pooling pool) { return (pool.window_height - 1) * pool.dilation_y + 1; }
INLINE int reach_x(const Pooling pool) { return (pool.window_width - 1) * pool.dilation_x + 1; }

// The taps of a window that are no padding. A dilated one may have none.
typedef struct {
  int top, bottom, left, right;
} Window;

INLINE int first_inside(int start, int dilation) {
  if (start >= 0) return start;
  return dilation == 1 ? 0 : dilation - 1 - (-start - 1) % dilation;
}

INLINE Window window_at(const Pooling pool, int out_y, int out_x) {
  const int top = out_y * pool.stride_y - pool.pad_y;
  const int left = out_x * pool.stride_x - pool.pad_x;
  return (Window){first_inside(top, pool.dilation_y), min(top + reach_y(pool), pool.height),
                  first_inside(left, pool.dilation_x), min(left + reach_x(pool), pool.width)};
}

// The index in its plane of the window's first tap, or -1 if it has none.
INLINE int first_pixel(const Pooling pool, const Window window) {
  const bool has_taps = window.top < window.bottom && window.left < window.right;
  return has_taps ? window.top * pool.width + window.left : -1;
}

// How many elements a window's mean is taken over. What overhangs the padding never counts.
INLINE float divisor_at(const Pooling pool, int out_y, int out_x) {
  const int margin_y = pool.counts_padding ? pool.pad_y : 0;
  const int margin_x = pool.counts_padding ? pool.pad_x : 0;
  const int top = out_y * pool.stride_y - pool.pad_y;
  const int left = out_x * pool.stride_x - pool.pad_x;
  return (float)(min(top + pool.window_height, pool.height + margin_y) - max(top, -margin_y)) *
         (min(left + pool.window_width, pool.width + margin_x) - max(left, -margin_x));
}
