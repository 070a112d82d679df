// Pooling and its gradient, for any window. Max pooling's gradient finds each window's
// largest element again, so that the caller need not keep indices.
#include "lib/long_sum.cl"
#include "lib/view.cl"
#include "pool/window.cl"

// The index in its plane of the window's winner, or -1.
INLINE int find_largest(const Pooling pool, global const Element* plane, int out_y, int out_x) {
  const Window window = window_at(pool, out_y, out_x);
  int best = first_pixel(pool, window);
  float largest = -INFINITY;
  for (uint y = window.top; y < window.bottom; y += pool.dilation_y) {
    for (uint x = window.left; x < window.right; x += pool.dilation_x) {
      const int at = y * pool.width + x;
      const float value = load(plane + at);
      best = beats(value, largest) ? at : best;
      largest = beats(value, largest) ? value : largest;
    }
  }
  return best;
}

INLINE float mean_of(const Pooling pool, global const Element* plane, int out_y, int out_x) {
  const Window window = window_at(pool, out_y, out_x);
  LongSum sum = {0};
  for (int y = window.top; y < window.bottom; ++y) {
    for (uint x = window.left; x < window.right;) {
      float block = 0;
      for (const uint end = min(x + TERMS_IN_A_BLOCK, (uint)window.right); x < end; ++x)
        block += load(&plane[y * pool.width + x]);
      add_term(&sum, block);
    }
  }
  return value_of(sum) / divisor_at(pool, out_y, out_x);
}

INLINE float largest_of(const Pooling pool, global const Element* plane, int out_y, int out_x) {
  const int best = find_largest(pool, plane, out_y, out_x);
  return best < 0 ? -INFINITY : load(plane + best);
}

// One work-item to a window.
kernel void forward(const Pooling pool, const Divisor rows, const Divisor columns, IN(input),
                    OUT(output)) {
  uint plane = get_global_id(0);
  const int x = next_digit(&plane, columns);
  const int y = next_digit(&plane, rows);
  if (plane >= pool.planes) return;
  global const Element* input = START(input) + plane * pool.height * pool.width;
  put(START(output) + get_global_id(0),
      pool.is_max ? largest_of(pool, input, y, x) : mean_of(pool, input, y, x), pool.accumulate);
}

// For max pooling whose windows do not overlap: one work-item to a window and the gap after it.
kernel void backward_by_window(const Pooling pool, const Divisor rows, const Divisor columns,
                               IN(grad_output), IN(input), OUT(grad_input)) {
  uint plane = get_global_id(0);
  const int out_x = next_digit(&plane, columns);
  const int out_y = next_digit(&plane, rows);
  if (plane >= pool.planes) return;
  const int first = plane * pool.height * pool.width;
  const int best = find_largest(pool, START(input) + first, out_y, out_x);
  const float gradient = load(&START(grad_output)[get_global_id(0)]);
  const int top = out_y * pool.stride_y - pool.pad_y;
  const int left = out_x * pool.stride_x - pool.pad_x;
  const int bottom = out_y + 1 < pool.out_height ? top + pool.stride_y : pool.height;
  const int right = out_x + 1 < pool.out_width ? left + pool.stride_x : pool.width;
  for (int y = max(top, 0); y < bottom; ++y) {
    for (int at = y * pool.width + max(left, 0); at < y * pool.width + right; ++at) {
      put(START(grad_input) + first + at, at == best ? gradient : 0, pool.accumulate);
    }
  }
}

// One work-item to a window.
kernel void find_winners(const Pooling pool, const Divisor rows, const Divisor columns, IN(input),
                         OUT_AS(int, winners)) {
  uint plane = get_global_id(0);
  const int x = next_digit(&plane, columns);
  const int y = next_digit(&plane, rows);
  if (plane >= pool.planes) return;
  START(winners)
  [get_global_id(0)] = find_largest(pool, START(input) + plane * pool.height * pool.width, y, x);
}

// For any windows: one work-item to a pixel, which asks each window over it. Max pooling's
// `winners` are null if scratch has no room for them.
kernel void backward_by_pixel(const Pooling pool, const Divisor rows, const Divisor columns,
                              IN(grad_output), IN(input), IN_AS(int, winners), OUT(grad_input)) {
  uint plane = get_global_id(0);
  const int x = next_digit(&plane, columns);
  const int y = next_digit(&plane, rows);
  if (plane >= pool.planes) return;
  global const Element* input = START(input) + plane * pool.height * pool.width;
  const int first_window = plane * pool.out_height * pool.out_width;
  float sum = 0;
  for (int out_y = min((y + pool.pad_y) / pool.stride_y, pool.out_height - 1);
       out_y >= 0 && out_y * pool.stride_y + reach_y(pool) > y + pool.pad_y; --out_y) {
    for (int out_x = min((x + pool.pad_x) / pool.stride_x, pool.out_width - 1);
         out_x >= 0 && out_x * pool.stride_x + reach_x(pool) > x + pool.pad_x; --out_x) {
      const int window = first_window + out_y * pool.out_width + out_x;
      if (!pool.is_max) {
        sum += load(START(grad_output) + window) / divisor_at(pool, out_y, out_x);
        continue;
      }
      const int winner =
          winners_buffer ? START(winners)[window] : find_largest(pool, input, out_y, out_x);
      if (winner == y * pool.width + x) sum += load(START(grad_output) + window);
    }
  }
  put(START(grad_input) + get_global_id(0), sum, pool.accumulate);
}
