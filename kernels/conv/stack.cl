// Stacks, as the channels of one pixel, the pixels that lie under a column of a filter. What is
// outside the image is zero. A work-item takes the same piece of a few rows of stacks.
//   ROWS   to a work-item
//   PIECE  elements in 16 bytes
#include "conv/stack.h"
#include "lib/tensor.cl"
#include "lib/view.cl"

kernel void stack(const Stacking job, IN(source), OUT(stacks)) {
  uint image = get_global_id(0);
  if (image >= job.items) return;
  const int first = next_digit(&image, job.pieces) * PIECE;
  const int column = next_digit(&image, job.columns), x = job.left + column;
  const int first_row = next_digit(&image, job.row_groups) * ROWS;
  const int row_stride = job.width * job.channels.value;
  const int start = image * job.height * row_stride + x * job.channels.value;

  float values[ROWS][PIECE];
#pragma unroll
  for (int i = 0; i < PIECE; ++i) {
    uint tap = first + i;
    const int channel = next_digit(&tap, job.channels);
    const uint visible_rows = first + i < job.stacked && (uint)x < job.width ? job.height : 0;
#pragma unroll
    for (int r = 0; r < ROWS; ++r) {
      const uint y = job.top + (first_row + r) * job.stride + tap * job.dilation;
      values[r][i] =
          y < visible_rows ? load(START(source) + (start + channel + y * row_stride)) : 0;
    }
  }
#pragma unroll
  for (int r = 0; r < ROWS; ++r) {
    const uint pixel = (image * job.rows + first_row + r) * job.columns.value + column;
    if (first_row + r < job.rows)
      STORE_ALIGNED(PIECE, START(stacks) + (pixel * job.pieces.value * PIECE + first),
                    PASTE(vload, PIECE)(0, values[r]));
  }
}
