// Direct convolution for GPUs, where channels are too few for a matrix tile: first layers, small
// groups and depthwise filters. A work-item computes a vertical strip of pixels in a few result
// channels, so that the strip's inputs stay in registers and neighbours read neighbouring memory.
//   BACKWARD                    from output to input, rather than from input to output
//   FILTER_H, FILTER_W, STRIDE_Y, STRIDE_X, DILATION_Y, DILATION_X
//   STRIP                       pixels in a strip; a multiple of STRIDE_Y if BACKWARD
//   RESULTS                     result channels to a work-item
//   ONE_SOURCE                  each result has one source channel, as in a depthwise filter
//   COLUMN_UNROLL, SOURCE_UNROLL  of the loops over the filter's columns and the source channels
#include "conv/strip.cl"
#include "lib/epilogue.cl"

#define TAPS (FILTER_H * FILTER_W)

INLINE void add_column(float sums[STRIP], const float window[WINDOW], global const Element* taps,
                       int first_row) {
#pragma unroll
  for (int r = 0; r < TAP_ROWS; ++r) {
    if (!HAS_ROW(first_row + r)) continue;
    const float weight = load(&taps[(first_row + r) * FILTER_W]);
#pragma unroll
    for (int p = 0; p < STRIP; ++p) {
      if (MEETS(p, r)) sums[p] += weight * window[WINDOW_ROW(p, r)];
    }
  }
}

// The first of the filter's columns that lies over the source, and the end of them. A large filter
// may lie mostly over padding.
INLINE int2 columns_over(const Corner corner) {
  if (COLUMN_UNROLL > 1 || DILATION_X > 1) return (int2)(0, TAP_COLUMNS);
  const int first = BACKWARD ? corner.x + 1 - corner.width : -corner.x;
  return (int2)(max(first, 0), min(first + corner.width, TAP_COLUMNS));
}

kernel GROUP_SIZE(THREADS) void convolve(const Direct job, IN(source), IN(weights), IN(bias),
                                         OUT(result)) {
  uint rest = get_global_id(0);
  if (rest >= job.items) return;
  const int x = next_digit(&rest, job.result_width);
  const int strip = next_digit(&rest, job.strips);
  const int first_result = next_digit(&rest, job.blocks) * RESULTS;
  const int image_group = rest;
  const int group = next_digit(&rest, job.groups);

  const Strip at = strip_at(strip, x, job.pad_y, job.pad_x);
  const int top = at.top;
#if BACKWARD
  const int per_result = TAPS, per_source = job.results * TAPS;
#else
  const int per_result = job.sources * TAPS, per_source = TAPS;
#endif
  const int plane = job.source_height * job.source_width;
  Corner corner = {START(source),     image_group * job.sources * plane,
                   job.source_height, job.source_width,
                   at.window_y,       at.window_x};
  global const Element* weights = START(weights) + group * job.sources * job.results * TAPS;

  float sums[RESULTS][STRIP] = {{0}};
  const int sources = ONE_SOURCE ? 1 : job.sources;
  const int2 columns = columns_over(corner);
#pragma unroll SOURCE_UNROLL
  for (int c = 0; c < sources; ++c, corner.plane += plane, weights += per_source) {
    FOR_ROW_BLOCKS(first_row) {
      corner.y = at.window_y + WINDOW_SHIFT(first_row);
      if (ROW_BLOCKS > 1 && (corner.y + WINDOW <= 0 || corner.y >= corner.height)) continue;
#pragma unroll COLUMN_UNROLL
      for (int j = columns.s0; j < columns.s1; ++j) {
        const int s = at.first_tap + j * (BACKWARD ? STRIDE_X : 1);
        float window[WINDOW];
        load_column(window, WINDOW, corner, j * (BACKWARD ? -DILATION_X : DILATION_X),
                    s < FILTER_W);
#pragma unroll
        for (int q = 0; q < RESULTS; ++q) {
          // With the sum in 32 bits, NVIDIA's compiler starts these loads early: 1.6 times as fast.
          const int filter = min(first_result + q, job.results - 1) * per_result;
          add_column(sums[q], window, weights + (filter + min(s, FILTER_W - 1)), first_row);
        }
      }
    }
  }

  const int width = job.result_width.value;
#pragma unroll
  for (int q = 0; q < RESULTS; ++q) {
    const int channel = first_result + q;
    if (channel >= job.results) break;
    const float added = bias_buffer ? load(START(bias) + group * job.results + channel) : 0;
    global Element* to =
        START(result) +
        (((image_group * job.results + channel) * job.result_height + top) * width + x);
#pragma unroll
    for (int p = 0; p < STRIP; ++p) {
      const float sum = sums[q][p] + added;
      if ((uint)(top + p) < job.result_height) store_result(job.epilogue, to + p * width, sum);
    }
  }
}
