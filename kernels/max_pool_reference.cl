// Max pooling and its gradient, by definition: one work-item goes through a whole plane.
#include "common.cl"
#include "pooling.cl"

INLINE int winner(const Pooling pool, global const float* plane, int window) {
  int best = -1;
  for (int r = 0; r < pool.window_height; ++r) {
    for (int s = 0; s < pool.window_width; ++s) {
      const int y = window / pool.out_width * pool.stride_y - pool.pad_y + r;
      const int x = window % pool.out_width * pool.stride_x - pool.pad_x + s;
      if (y < 0 || y >= pool.height || x < 0 || x >= pool.width) continue;
      const int at = y * pool.width + x;
      if (best < 0 || plane[at] > plane[best] || isnan(plane[at])) best = at;
    }
  }
  return best;
}

kernel void forward(const Pooling pool, IN(input), OUT(output)) {
  const size_t plane = get_global_id(0);
  if (plane >= pool.planes) return;
  const int windows = pool.out_height * pool.out_width;
  global const float* input = START(input) + plane * pool.height * pool.width;
  for (int window = 0; window < windows; ++window) {
    put(START(output) + plane * windows + window, input[winner(pool, input, window)],
        pool.accumulate);
  }
}

kernel void backward(const Pooling pool, IN(grad_output), IN(input), OUT(grad_input)) {
  const size_t plane = get_global_id(0);
  if (plane >= pool.planes) return;
  const int pixels = pool.height * pool.width;
  const int windows = pool.out_height * pool.out_width;
  global float* grad_input = START(grad_input) + plane * pixels;
  for (int at = 0; !pool.accumulate && at < pixels; ++at) grad_input[at] = 0;
  for (int window = 0; window < windows; ++window) {
    grad_input[winner(pool, START(input) + plane * pixels, window)] +=
        START(grad_output)[plane * windows + window];
  }
}
