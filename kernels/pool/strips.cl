// Pooling with a small window. A work-item takes a vertical strip of windows, all of whose loads
// are in flight together, and its neighbours read neighbouring memory.
//   IS_MAX, WINDOW_H, WINDOW_W, STRIDE_Y, STRIDE_X
//   WHOLE_WINDOWS  whether every mean is over all of its window
//   STRIP          windows in a strip
//   INTERLEAVED    whether it is a mean in NHWC, which may take the channels core's vectors
#include "lib/channels.cl"
#include "lib/view.cl"
#include "pool/window.cl"

#define PIXEL_STEP (INTERLEAVED ? pool.interleaved : 1)

typedef struct {
  uint image;  // in NCHW, a plane
  int channel, x, out_y;
} Strip;

INLINE Strip strip_of_item(const Divisor strips, const Divisor columns, const Divisor vectors) {
  Strip strip = {get_global_id(0)};
  if (INTERLEAVED) strip.channel = next_digit(&strip.image, vectors) * WIDTH;
  strip.x = next_digit(&strip.image, columns);
  strip.out_y = next_digit(&strip.image, strips) * STRIP;
  return strip;
}

// Only the load depends on the condition, so that it needs no branch.
INLINE Real load_if(bool is_inside, global const Element* at, const bool aligned) {
  const PACKED(WIDTH) bits = is_inside ? LOAD_PACKED(WIDTH, at, aligned) : (PACKED(WIDTH))0;
  return UNPACK(WIDTH, bits);
}

INLINE Real share_of(const Pooling pool, Real value, int out_y, int out_x) {
  return WHOLE_WINDOWS ? value * (1.0f / (WINDOW_H * WINDOW_W))
                       : value / divisor_at(pool, out_y, out_x);
}

// Max pooling's gradient runs this first, for the tap that wins each window. Either result may be
// null.
kernel void forward(const Pooling pool, const Divisor strips, const Divisor columns,
                    const Divisor vectors, IN(input), OUT(output), OUT_AS(uchar, winners)) {
  const Strip strip = strip_of_item(strips, columns, vectors);
  if (strip.image * PIXEL_STEP >= pool.planes) return;
  const int top = strip.out_y * STRIDE_Y - pool.pad_y;
  const int left = strip.x * STRIDE_X - pool.pad_x;
  global const Element* corner =
      START(input) + (strip.image * pool.height * pool.width * PIXEL_STEP + strip.channel) +
      (long)(top * pool.width + left) * PIXEL_STEP;

  enum { ROWS = (STRIP - 1) * STRIDE_Y + WINDOW_H };
  AT_ITS_ALIGNMENT(aligned, STARTS_ALIGNED(input) && STARTS_ALIGNED(output)) {
    Real pixels[ROWS][WINDOW_W], row_sums[ROWS];
#pragma unroll
    for (int i = 0; i < ROWS * WINDOW_W; ++i) {
      const int r = i / WINDOW_W, s = i % WINDOW_W;
      const bool inside = (uint)(top + r) < pool.height & (uint)(left + s) < pool.width;
      global const Element* at = corner + (r * pool.width + s) * PIXEL_STEP;
      pixels[r][s] = !IS_MAX ? load_if(inside, at, aligned) : inside ? load(at) : -INFINITY;
      row_sums[r] = s > 0 ? row_sums[r] + pixels[r][s] : pixels[r][s];
    }

#pragma unroll
    for (int p = 0; p < STRIP; ++p) {
      int winner =
          max(-top - p * STRIDE_Y, 0) * WINDOW_W + max(-left, 0);  // the first that is no padding
#if IS_MAX
      float result = -INFINITY;
#pragma unroll
      for (int tap = 0; tap < WINDOW_H * WINDOW_W; ++tap) {
        const float value = pixels[p * STRIDE_Y + tap / WINDOW_W][tap % WINDOW_W];
        winner = beats(value, result) ? tap : winner;
        result = beats(value, result) ? value : result;
      }
#else
      Real result = row_sums[p * STRIDE_Y];
#pragma unroll
      for (int r = 1; r < WINDOW_H; ++r) result += row_sums[p * STRIDE_Y + r];
      result = share_of(pool, result, strip.out_y + p, strip.x);
#endif
      if (strip.out_y + p >= pool.out_height) break;
      const int at =
          ((strip.image * pool.out_height + strip.out_y + p) * pool.out_width + strip.x) *
              PIXEL_STEP +
          strip.channel;
      if (output_buffer) put_channels(START(output) + at, result, pool.accumulate, aligned);
      if (IS_MAX && winners_buffer) START(winners)[at] = winner;
    }
  }
}

// A work-item takes one column of the padded rows in which a strip's windows start, and gathers
// from the windows over them.
kernel void backward(const Pooling pool, const Divisor strips, const Divisor columns,
                     const Divisor vectors, IN(grad_output), IN_AS(uchar, winners),
                     OUT(grad_input)) {
  const Strip strip = strip_of_item(strips, columns, vectors);
  if (strip.image * PIXEL_STEP >= pool.planes) return;
  const uint padded_x = strip.x + pool.pad_x, last_x = padded_x / STRIDE_X;
  const uint corner =
      ((strip.image * pool.out_height + strip.out_y) * pool.out_width + last_x) * PIXEL_STEP +
      strip.channel;
  global const Element* gradients = START(grad_output) + corner;
  global const uchar* winners = START(winners) + corner;
  const int top = strip.out_y * STRIDE_Y - pool.pad_y;
  global Element* to = START(grad_input) +
                       (strip.image * pool.height * pool.width * PIXEL_STEP + strip.channel) +
                       (long)(top * pool.width + strip.x) * PIXEL_STEP;

  enum {
    ROWS = STRIP * STRIDE_Y,
    ABOVE = (WINDOW_H - 1) / STRIDE_Y,
    BESIDE = (WINDOW_W - 1) / STRIDE_X
  };
  AT_ITS_ALIGNMENT(aligned, STARTS_ALIGNED(grad_output) && STARTS_ALIGNED(grad_input)) {
    Real sums[ROWS] = {0};
#pragma unroll
    for (int i = -ABOVE; i < STRIP; ++i) {
      Real shares[WINDOW_H] = {0};  // of the rows that this row of windows lies over
#pragma unroll
      for (int j = 0; j <= BESIDE; ++j) {
        const int s = padded_x % STRIDE_X + j * STRIDE_X;
        const bool inside =
            s < WINDOW_W & last_x - j < pool.out_width & (uint)(strip.out_y + i) < pool.out_height;
        const int at = (i * pool.out_width - j) * PIXEL_STEP;
        Real gradient = load_if(inside, gradients + at, aligned);
        if (!IS_MAX && (WHOLE_WINDOWS || inside))
          gradient = share_of(pool, gradient, strip.out_y + i, last_x - j);
        const int winner = IS_MAX && inside ? winners[at] : 0;
#pragma unroll
        for (int r = 0; r < WINDOW_H; ++r)
          shares[r] += !IS_MAX || winner - s == r * WINDOW_W ? gradient : 0;
      }
#pragma unroll
      for (int r = 0; r < WINDOW_H; ++r) {
        const int row = i * STRIDE_Y + r;
        if (row >= 0 && row < ROWS) sums[row] += shares[r];
      }
    }
#pragma unroll
    for (int row = 0; row < ROWS; ++row) {
      if ((uint)(top + row) < pool.height)
        put_channels(to + row * pool.width * PIXEL_STEP, sums[row], pool.accumulate, aligned);
    }
  }
}
