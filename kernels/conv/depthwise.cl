// Depthwise convolution in NHWC, on the channels core. A work-item takes vertical strips of pixels,
// so that a strip's inputs stay in registers.
//   BACKWARD  from output to input; and WEIGHTS, the weights' gradient
//   FILTER_H, FILTER_W, STRIDE_Y, STRIDE_X, DILATION_Y, DILATION_X
//   STRIP     pixels in a strip; a multiple of STRIDE_Y if BACKWARD
//   COLUMNS   of the filter, that a work-item takes at once: all, or 1
#include "conv/depthwise.h"
#include "conv/strip.cl"
#include "lib/channels.cl"
#include "lib/epilogue.cl"

// One image, from a work-item's first channel.
typedef struct {
  global const Element* start;
  int height, width, channels;
} Image;

INLINE Image image_of(global const Element* tensor, int image, int height, int width,
                      int channels) {
  return (Image){tensor + image * height * width * channels, height, width, channels};
}

// Loads `rows` pixels down from (y, x). Those outside the image are zero.
INLINE void load_pixels(Real* values, const int rows, const Image image, int y, int x,
                        const bool aligned) {
  const uint visible_rows = (uint)x < image.width ? image.height : 0;
  global const Element* column = image.start + (y * image.width + x) * image.channels;
#pragma unroll
  for (int i = 0; i < rows; ++i) {
    values[i] = (uint)(y + i) < visible_rows
                    ? load_channels(column + i * image.width * image.channels, aligned)
                    : 0;
  }
}

#if !WEIGHTS
// `taps` is [tap][channel], in scratch.
kernel void convolve(const Depthwise job, IN(source), IN(taps), IN_AS(Weight, bias),
                     OUT_AS(Result, result)) {
  uint image = get_global_id(0);
  if (image >= job.items) return;
  const int channel = next_digit(&image, job.vectors) * WIDTH;
  const int x = next_digit(&image, job.strips_width);
  const Strip strip = strip_at(next_digit(&image, job.strips), x, job.pad_y, job.pad_x);
  const Image source =
      image_of(START(source) + channel, image, job.source_height, job.source_width, job.channels);
  const int row_stride = job.strips_width.value * job.channels;
  global Result* result =
      START(result) +
      (int)((image * job.strips_height + strip.top) * row_stride + x * job.channels + channel);

  AT_ITS_ALIGNMENT(aligned,
                   STARTS_ALIGNED(source) && STARTS_ALIGNED(bias) && STARTS_ALIGNED(result)) {
    Real sums[STRIP] = {0};
    FOR_ROW_BLOCKS(first_row) {
#pragma unroll COLUMNS
      for (int j = 0; j < TAP_COLUMNS; ++j) {
        const int s = strip.first_tap + j * (BACKWARD ? STRIDE_X : 1);
        if (s >= FILTER_W) continue;
        Real window[WINDOW];
        load_pixels(window, WINDOW, source, strip.window_y + WINDOW_SHIFT(first_row),
                    strip.window_x + j * (BACKWARD ? -DILATION_X : DILATION_X), aligned);
#pragma unroll
        for (int r = 0; r < TAP_ROWS; ++r) {
          if (!HAS_ROW(first_row + r)) continue;
          const int tap = (first_row + r) * FILTER_W + s;
          const Real weights =
              load_channels(START(taps) + (tap * job.channels + channel), NEEDS_ALIGNMENT);
#pragma unroll
          for (int p = 0; p < STRIP; ++p) {
            if (MEETS(p, r)) sums[p] += weights * window[WINDOW_ROW(p, r)];
          }
        }
      }
    }
    const Real added = bias_buffer ? load_channels(START(bias) + channel, aligned) : 0;
#pragma unroll
    for (int p = 0; p < STRIP; ++p) {
      if ((uint)(strip.top + p) >= job.strips_height) continue;
      Real sum = sums[p] + added;
      if (job.epilogue.negative_slope != 1) sum = RECTIFY(job.epilogue, sum);
      put_channels(result + p * row_stride, sum, job.epilogue.accumulate, aligned);
    }
  }
}
#else
// The work-items of one channel, its lanes, take the strips in turn. Each leaves its sums in
// `partial`, which is [lane][tap][channel].
kernel void correlate(const Depthwise job, IN(input), IN(output), OUT_AS(Wide, partial)) {
  uint lane = get_global_id(0);
  if (lane >= job.items) return;
  const int channel = next_digit(&lane, job.vectors) * WIDTH;
  const int first_column = lane % (FILTER_W / COLUMNS);
  lane /= FILTER_W / COLUMNS;
  const int first_row = lane % ROW_BLOCKS * TAP_ROWS;
  lane /= ROW_BLOCKS;

  Real sums[TAP_ROWS][COLUMNS] = {{0}};
  AT_ITS_ALIGNMENT(aligned, STARTS_ALIGNED(input) && STARTS_ALIGNED(output)) {
    for (uint at = lane; at < job.strips_in_all; at += job.lanes) {
      uint image = at;
      const int x = next_digit(&image, job.strips_width);
      const Strip strip = strip_at(next_digit(&image, job.strips), x, job.pad_y, job.pad_x);
      const Image input = image_of(START(input) + channel, image, job.source_height,
                                   job.source_width, job.channels);
      const Image output = image_of(START(output) + channel, image, job.strips_height,
                                    job.strips_width.value, job.channels);
      Real gradients[STRIP];
      load_pixels(gradients, STRIP, output, strip.top, x, aligned);
#pragma unroll
      for (int s = 0; s < COLUMNS; ++s) {
        Real window[WINDOW];
        load_pixels(window, WINDOW, input, strip.window_y + WINDOW_SHIFT(first_row),
                    strip.window_x + (first_column + s) * DILATION_X, aligned);
#pragma unroll
        for (int i = 0; i < STRIP * TAP_ROWS; ++i) {
          const int p = i / TAP_ROWS, r = i % TAP_ROWS;
          sums[r][s] += gradients[p] * window[WINDOW_ROW(p, r)];
        }
      }
    }
  }
#pragma unroll
  for (int i = 0; i < TAP_ROWS * COLUMNS; ++i) {
    const int r = i / COLUMNS, s = i % COLUMNS;
    if (!HAS_ROW(first_row + r)) continue;
    const uint tap = (lane * FILTER_H + first_row + r) * FILTER_W + first_column + s;
    store_channels(START(partial) + (tap * job.channels + channel), sums[r][s], NEEDS_ALIGNMENT);
  }
}
#endif
