// Pooling with a small window in NCHW, where rows are whole vectors. A work-item takes a vector of
// pixels, in the rows of a strip of windows. Every mean is over all of its window.
//   IS_MAX, WINDOW_H, WINDOW_W, STRIDE_Y, STRIDE_X, PAD_X
//   WIDTH, OUT_WIDTH  pixels in a vector, and the windows that start in it
//   STRIP             windows in a strip
#include "lib/channels.cl"
#include "lib/view.cl"
#include "pool/window.cl"

#define UNROLL _Pragma("unroll")
#define Outputs PASTE(float, OUT_WIDTH)
#define Winners PASTE(uchar, OUT_WIDTH)

// Max pooling's gradient runs this first, for the tap that wins each window. One result is null.
INLINE void pool_strip(const Pooling pool, uint plane, int out_y, int x,
                       global const Element* input, global Element* output, global uchar* winners,
                       const bool finds_winners, const bool aligned) {
  enum { ROWS = (STRIP - 1) * STRIDE_Y + WINDOW_H, SPAN = WIDTH + WINDOW_W };
  const int top = out_y * STRIDE_Y - pool.pad_y;
  const float padding = IS_MAX ? -INFINITY : 0;
  float pixels[ROWS][SPAN];
  UNROLL for (int r = 0; r < ROWS; ++r) {
    const int y = clamp(top + r, 0, pool.height - 1);
    global const Element* row = input + ((plane * pool.height + y) * pool.width + x);
    WITH_WIDTH(vstore)(load_channels(row, aligned), 0, pixels[r] + PAD_X);
    UNROLL for (int i = -PAD_X; i < SPAN - PAD_X; ++i) {
      if (i < 0 || i >= WIDTH)
        pixels[r][PAD_X + i] = (uint)(x + i) < pool.width ? load(row + i) : padding;
      // For a maximum the nearest row stands in, which is in the window too.
      if (!IS_MAX && y != top + r) pixels[r][PAD_X + i] = 0;
    }
  }

  UNROLL for (int p = 0; p < STRIP; ++p) {
    float results[OUT_WIDTH];
    uchar taps[OUT_WIDTH];
    UNROLL for (int j = 0; j < OUT_WIDTH; ++j) {
      const int own_top = top + p * STRIDE_Y;
      float result = padding, sizes = 0;
      int winner = max(-own_top, 0) * WINDOW_W +
                   max(PAD_X - j * STRIDE_X - x, 0);  // the first that is no padding
      UNROLL for (int tap = 0; tap < WINDOW_H * WINDOW_W; ++tap) {
        const int r = tap / WINDOW_W, s = tap % WINDOW_W;
        const float value = pixels[p * STRIDE_Y + r][j * STRIDE_X + s];
        const int place = (clamp(own_top + r, 0, pool.height - 1) - own_top) * WINDOW_W + s;
        winner = beats(value, result) ? place : winner;
        result = !IS_MAX                ? result + value
                 : !finds_winners       ? fmax(result, value)
                 : beats(value, result) ? value
                                        : result;
        sizes += fabs(value);  // to find NaN, in fewer instructions than comparisons take
      }
      results[j] = !IS_MAX          ? result * (1.0f / (WINDOW_H * WINDOW_W))
                   : sizes != sizes ? sizes
                                    : result;
      taps[j] = winner;
    }
    if (out_y + p >= pool.out_height) break;
    const int at = (plane * pool.out_height + out_y + p) * pool.out_width + x / STRIDE_X;
    const Outputs outputs = PASTE(vload, OUT_WIDTH)(0, results);
    if (finds_winners) {
      *(global Winners*)(winners + at) = PASTE(vload, OUT_WIDTH)(0, taps);
    } else if (aligned) {
      PUT_ALIGNED(OUT_WIDTH, output + at, outputs, pool.accumulate);
    } else {
      PUT(OUT_WIDTH, output + at, outputs, pool.accumulate);
    }
  }
}

kernel void forward(const Pooling pool, const Divisor strips, const Divisor vectors, IN(input),
                    OUT(output), OUT_AS(uchar, winners)) {
  uint plane = get_global_id(0);
  const int x = next_digit(&plane, vectors) * WIDTH, out_y = next_digit(&plane, strips) * STRIP;
  if (plane >= pool.planes) return;
  AT_ITS_ALIGNMENT(aligned, STARTS_ALIGNED(input) && STARTS_ALIGNED(output)) {
    if (IS_MAX && winners_buffer) {
      pool_strip(pool, plane, out_y, x, START(input), 0, START(winners), true, aligned);
    } else {
      pool_strip(pool, plane, out_y, x, START(input), START(output), 0, false, aligned);
    }
  }
}

// The rows are the padded ones in which a strip's windows start. It gathers from the windows over
// them.
kernel void backward(const Pooling pool, const Divisor strips, const Divisor vectors,
                     IN(grad_output), IN_AS(uchar, winners), OUT(grad_input)) {
  uint plane = get_global_id(0);
  const int x = next_digit(&plane, vectors) * WIDTH, out_y = next_digit(&plane, strips) * STRIP;
  if (plane >= pool.planes) return;
  enum {
    ROWS = STRIP * STRIDE_Y,
    ABOVE = (WINDOW_H - 1) / STRIDE_Y,
    BEFORE = (WINDOW_W - 1 - PAD_X) / STRIDE_X,
    AFTER = (PAD_X + STRIDE_X - 1) / STRIDE_X
  };

  AT_ITS_ALIGNMENT(aligned, STARTS_ALIGNED(grad_output) && STARTS_ALIGNED(grad_input)) {
    float sums[ROWS][WIDTH] = {{0}};
    UNROLL for (int i = -ABOVE; i < STRIP; ++i) {
      const int y = clamp(out_y + i, 0, pool.out_height - 1);
      const int at = (plane * pool.out_height + y) * pool.out_width + x / STRIDE_X;
      global const Element* row = START(grad_output) + at;
      const Outputs gradients = aligned ? LOAD_ALIGNED(OUT_WIDTH, row) : LOAD(OUT_WIDTH, row);
      const Winners taps = IS_MAX ? *(global const Winners*)(START(winners) + at) : (Winners)0;
      UNROLL for (int j = -BEFORE; j < OUT_WIDTH + AFTER; ++j) {
        const bool is_own = j >= 0 && j < OUT_WIDTH,
                   exists = is_own || (uint)(x / STRIDE_X + j) < pool.out_width;
        const float loaded = is_own ? ((const float*)&gradients)[j] : exists ? load(row + j) : 0;
        const float gradient = y == out_y + i ? loaded : 0;
        const int winner = is_own             ? ((const uchar*)&taps)[j]
                           : IS_MAX && exists ? START(winners)[at + j]
                                              : 0;
        UNROLL for (int tap = 0; tap < WINDOW_H * WINDOW_W; ++tap) {
          const int r = i * STRIDE_Y + tap / WINDOW_W, s = j * STRIDE_X + tap % WINDOW_W - PAD_X;
          if (r >= 0 && r < ROWS && s >= 0 && s < WIDTH && (!IS_MAX || winner == tap))
            sums[r][s] += IS_MAX ? gradient : gradient * (1.0f / (WINDOW_H * WINDOW_W));
        }
      }
    }
    UNROLL for (int r = 0; r < ROWS; ++r) {
      const uint y = out_y * STRIDE_Y - pool.pad_y + r;
      if (y < pool.height)
        put_channels(START(grad_input) + ((plane * pool.height + y) * pool.width + x),
                     vector_of(sums[r]), pool.accumulate, aligned);
    }
  }
}
