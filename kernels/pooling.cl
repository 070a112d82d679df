// Mirrors pool.hpp.
typedef struct {
  int planes, height, width, out_height, out_width;
  int window_height, window_width, pad_y, pad_x, stride_y, stride_x;
  int is_max, accumulate;
} Pooling;

// The first of equal elements wins, and the last NaN.
INLINE bool beats(float value, float largest) { return value > largest | value != value; }

INLINE float area_of(const Pooling pool) { return (float)pool.window_height * pool.window_width; }

// The pixels of a window that are no padding.
typedef struct {
  int top, bottom, left, right;
} Window;

INLINE Window window_at(const Pooling pool, int out_y, int out_x) {
  const int top = out_y * pool.stride_y - pool.pad_y;
  const int left = out_x * pool.stride_x - pool.pad_x;
  return (Window){max(top, 0), min(top + pool.window_height, pool.height), max(left, 0),
                  min(left + pool.window_width, pool.width)};
}
