// The two ends of a convolution that gives a cell of pixels as its channels.
#include "conv/cells.h"
#include "lib/channels.cl"
#include "lib/epilogue.cl"
#include "lib/view.cl"

// The offset of the layer's own tap, or -1 if there is none.
INLINE int own_tap(const CellAxis axis, int pixel, int tap) {
  const int distance = axis.first + pixel * axis.per_pixel + tap * axis.per_tap;
  uint index = distance;
  const bool exists =
      distance >= 0 && next_digit(&index, axis.dilation) == 0 && index < axis.filter;
  return exists ? index * axis.step : -1;
}

// A filter for each channel of each pixel of a cell. Both are in the order of the layout.
kernel void spread_filters(const CellFilters job, IN(weights), OUT(filters)) {
  uint rest = get_global_id(0);
  if (rest >= job.items) return;
  int source = job.channels_last ? next_digit(&rest, job.sources) : 0;
  const int tap_x = next_digit(&rest, job.x.taps), tap_y = next_digit(&rest, job.y.taps);
  if (!job.channels_last) source = next_digit(&rest, job.sources);
  const bool exists = rest < job.filters;
  int result = job.channels_last ? next_digit(&rest, job.results) : 0;
  const int across = own_tap(job.x, next_digit(&rest, job.x.pixels), tap_x);
  const int down = own_tap(job.y, next_digit(&rest, job.y.pixels), tap_y);
  if (!job.channels_last) result = rest;
  const int at = source * job.per_source + result * job.per_result + down + across;
  store(START(filters) + get_global_id(0),
        exists && down >= 0 && across >= 0 ? load(START(weights) + at) : 0);
}

// A work-item takes a vector of the result from its cell.
kernel void lay_out_cells(const CellResults job, IN_AS(Wide, sums), IN_AS(Weight, bias),
                          OUT_AS(Result, result)) {
  uint image = get_global_id(0);
  if (image >= job.items) return;
  uint cell = next_digit(&image, job.vectors) * WIDTH, row = next_digit(&image, job.lines);
  const int plane = next_digit(&image, job.planes);
  const int element = next_digit(&cell, job.cell_length), line = next_digit(&row, job.cell_height);
  const uint at = image * job.per_image + plane * job.per_plane + row * job.per_row_of_cells +
                  cell * job.per_cell + line * job.per_line + element * job.per_element;
  Real sum = load_channels(START(sums) + at, NEEDS_ALIGNMENT);
  if (bias_buffer) {
    float biases[WIDTH];
#pragma unroll
    for (int i = 0; i < WIDTH; ++i) {
      uint pixel = element + i;
      biases[i] = load(START(bias) + plane + next_digit(&pixel, job.channels));
    }
    sum += vector_of(biases);
  }
  if (job.epilogue.negative_slope != 1) sum = RECTIFY(job.epilogue, sum);
  AT_ITS_ALIGNMENT(aligned, STARTS_ALIGNED(result)) {
    put_channels(START(result) + get_global_id(0) * WIDTH, sum, job.epilogue.accumulate, aligned);
  }
}
