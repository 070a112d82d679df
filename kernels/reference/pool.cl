// Pooling and its gradient, by definition: one work-item goes through a plane's windows from
// `first` to `end`. Its loops stay rolled, which shortens the build.
//   IS_MAX
#include "lib/long_sum.cl"
#include "lib/tensor.cl"
#include "pool/pooling.h"

// Where a tap of a window lies, as y and x.
INLINE int2 place_of(const Pooling pool, int window, int tap) {
  return (int2)(window / pool.out_width * pool.stride_y - pool.pad_y +
                    tap / pool.window_width * pool.dilation_y,
                window % pool.out_width * pool.stride_x - pool.pad_x +
                    tap % pool.window_width * pool.dilation_x);
}

// The tap's offset from its plane's first pixel; -1 outside it.
INLINE int pixel_of(const Pooling pool, int window, int tap) {
  const int2 place = place_of(pool, window, tap);
  const int y = place.s0, x = place.s1;
  return y < 0 || y >= pool.height || x < 0 || x >= pool.width
             ? -1
             : (y * pool.width + x) * pool.interleaved;
}

// Where a plane of so many pixels starts.
INLINE int start_of(const Pooling pool, int plane, int pixels) {
  return plane / pool.interleaved * pool.interleaved * pixels + plane % pool.interleaved;
}

INLINE int taps_of(const Pooling pool) { return (long)pool.window_height * pool.window_width; }
#define FOR_TAPS(tap, pool) _Pragma("unroll 1") for (int tap = 0; tap < taps_of(pool); ++tap)

INLINE int winner(const Pooling pool, global const Element* plane, int window) {
  int best = -1;
  FOR_TAPS(tap, pool) {
    const int at = pixel_of(pool, window, tap);
    if (at >= 0 && (best < 0 || load(plane + at) > load(plane + best) || isnan(load(plane + at))))
      best = at;
  }
  return best;
}

INLINE float largest(const Pooling pool, global const Element* plane, int window) {
  const int best = winner(pool, plane, window);
  return best < 0 ? -INFINITY : load(plane + best);
}

// The taps that a mean is taken over.
INLINE int count_of(const Pooling pool, int window) {
  int count = 0;
  FOR_TAPS(tap, pool) {
    const int2 place = place_of(pool, window, tap);
    count += pool.counts_padding
                 ? place.s0 < pool.height + pool.pad_y && place.s1 < pool.width + pool.pad_x
                 : pixel_of(pool, window, tap) >= 0;
  }
  return count;
}

INLINE float mean(const Pooling pool, global const Element* plane, int window) {
  LongSum sum = {0};
  FOR_TAPS(tap, pool) {
    const int at = pixel_of(pool, window, tap);
    if (at >= 0) add_term(&sum, load(plane + at));
  }
  return value_of(sum) / count_of(pool, window);
}

kernel void forward(uint first_group, const Pooling pool, int first, int end, IN(input),
                    OUT(output)) {
  const ulong plane = item_index(first_group);
  if (plane >= pool.planes) return;
  const int windows = pool.out_height * pool.out_width;
  global const Element* input = START(input) + start_of(pool, plane, pool.height * pool.width);
  for (int window = first; window < end; ++window) {
    put(START(output) + start_of(pool, plane, windows) + window * pool.interleaved,
        IS_MAX ? largest(pool, input, window) : mean(pool, input, window), pool.accumulate);
  }
}

kernel void backward(uint first_group, const Pooling pool, int first, int end, IN(grad_output),
                     IN(input), OUT(grad_input)) {
  const ulong plane = item_index(first_group);
  if (plane >= pool.planes) return;
  const int pixels = pool.height * pool.width;
  const int windows = pool.out_height * pool.out_width;
  global Element* grad_input = START(grad_input) + start_of(pool, plane, pixels);
  for (int at = 0; first == 0 && !pool.accumulate && at < pixels; ++at)
    store(grad_input + at * pool.interleaved, 0);
  for (int window = first; window < end; ++window) {
    const float gradient =
        load(&START(grad_output)[start_of(pool, plane, windows) + window * pool.interleaved]);
    if (IS_MAX) {
      const int best = winner(pool, START(input) + start_of(pool, plane, pixels), window);
      if (best >= 0) put(grad_input + best, gradient, true);
      continue;
    }
    const float share = gradient / count_of(pool, window);
    FOR_TAPS(tap, pool) {
      const int at = pixel_of(pool, window, tap);
      if (at >= 0) put(grad_input + at, share, true);
    }
  }
}

// The same with a work-item to a pixel, for where adding to a result of 16 bits would round it
// more than once.
kernel void backward_by_pixel(uint first_group, const Pooling pool, IN(grad_output), IN(input),
                              OUT(grad_input)) {
  const int pixels = pool.height * pool.width;
  const ulong plane = item_index(first_group) / pixels;
  const int pixel = item_index(first_group) % pixels;
  if (plane >= pool.planes) return;
  global const Element* gradients =
      START(grad_output) + start_of(pool, plane, pool.out_height * pool.out_width);
  float sum = 0;
  FOR_TAPS(tap, pool) {
    const int2 in_first_window = place_of(pool, 0, tap);
    const int top = pixel / pool.width - in_first_window.s0,
              left = pixel % pool.width - in_first_window.s1;
    const int out_y = top / pool.stride_y, out_x = left / pool.stride_x;
    if (top < 0 || top % pool.stride_y != 0 || out_y >= pool.out_height || left < 0 ||
        left % pool.stride_x != 0 || out_x >= pool.out_width)
      continue;
    const int window = out_y * pool.out_width + out_x;
    const float gradient = load(gradients + window * pool.interleaved);
    if (!IS_MAX) {
      sum += gradient / count_of(pool, window);
    } else if (winner(pool, START(input) + start_of(pool, plane, pixels), window) ==
               pixel * pool.interleaved) {
      sum += gradient;
    }
  }
  put(START(grad_input) + start_of(pool, plane, pixels) + pixel * pool.interleaved, sum,
      pool.accumulate);
}
