// Direct weight gradients for GPUs. A group takes one input channel, a few output channels and one
// split of the batch. Each work-item keeps the sums of their taps in registers while it goes
// through vertical strips of the output; then the group adds up. A large filter is shared out among
// groups in blocks. The bias gradient comes with the first block of channel 0.
//   FILTER_H, FILTER_W, STRIDE_Y, STRIDE_X, DILATION_Y, DILATION_X
//   STRIP    output pixels in a strip
//   RESULTS  output channels to a group
//   COLUMNS  of the filter, in a block
#include "conv/strip.cl"

#define TAPS (TAP_ROWS * COLUMNS)
#define COLUMN_BLOCKS ((FILTER_W + COLUMNS - 1) / COLUMNS)
#define SUMS (RESULTS * (TAPS + 1))  // each filter's taps, then its bias
#define SUMS_AT_ONCE 16
#define ADDERS (THREADS / SUMS_AT_ONCE)

INLINE void add_strip(float sums[SUMS], const Corner input, Corner output, int out_channels) {
  float strip[RESULTS][STRIP];
#pragma unroll
  for (int q = 0; q < RESULTS; ++q, output.plane += output.height * output.width) {
    load_column(strip[q], STRIP, output, 0, q < out_channels);
#pragma unroll
    for (int p = 0; p < STRIP; ++p) sums[q * (TAPS + 1) + TAPS] += strip[q][p];
  }
#pragma unroll
  for (int s = 0; s < COLUMNS; ++s) {
    float window[FORWARD_WINDOW];
    load_column(window, FORWARD_WINDOW, input, s * DILATION_X, true);
#pragma unroll
    for (int i = 0; i < STRIP * TAP_ROWS * RESULTS; ++i) {
      const int q = i % RESULTS, r = i / RESULTS % TAP_ROWS, p = i / RESULTS / TAP_ROWS;
      sums[q * (TAPS + 1) + r * COLUMNS + s] += strip[q][p] * window[p * STRIDE_Y + r * DILATION_Y];
    }
  }
}

// The group's totals of the SUMS_AT_ONCE sums from `first`, for the work-items of those numbers.
INLINE float add_up(local float room[SUMS_AT_ONCE][THREADS + 1], const float sums[SUMS],
                    const int first) {
  const uint item = get_local_id(0);
  barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
  for (int i = 0; i < SUMS_AT_ONCE; ++i) room[i][item] = first + i < SUMS ? sums[first + i] : 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  local float* share = room[item % SUMS_AT_ONCE] + item / SUMS_AT_ONCE * SUMS_AT_ONCE;
  float total = 0;
  for (int i = 0; i < SUMS_AT_ONCE; ++i) total += share[i];
  share[0] = total;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int i = 1; item < SUMS_AT_ONCE && i < ADDERS; ++i) total += share[i * SUMS_AT_ONCE];
  return total;
}

kernel GROUP_SIZE(THREADS) void correlate(const Gradient job, IN(input), IN(output),
                                          OUT(grad_weights), OUT(grad_bias)) {
  local float room[SUMS_AT_ONCE][THREADS + 1];
  const uint block = (uint)get_group_id(0) % (ROW_BLOCKS * COLUMN_BLOCKS);
  const int first_row = block / COLUMN_BLOCKS * TAP_ROWS,
            first_column = block % COLUMN_BLOCKS * COLUMNS;
  uint split = (uint)get_group_id(0) / (ROW_BLOCKS * COLUMN_BLOCKS);
  const int c = next_digit(&split, job.channels);
  const int first_filter = next_digit(&split, job.blocks) * RESULTS;
  const int group = next_digit(&split, job.groups);
  const int channels = job.channels.value;
  const int out_channels = job.out_channels - first_filter;

  float sums[SUMS] = {0};
  const uint end = min((split + 1) * job.strips_per_split, (uint)job.strips_in_all);
  for (uint at = split * job.strips_per_split + get_local_id(0); at < end; at += THREADS) {
    uint n = at;
    const int x = next_digit(&n, job.out_width);
    const int top = next_digit(&n, job.strips) * STRIP;
    const int image_group = n * job.groups.value + group;
    const int out_width = job.out_width.value;
    const Corner input = {START(input),
                          (image_group * channels + c) * job.height * job.width,
                          job.height,
                          job.width,
                          top * STRIDE_Y + first_row * DILATION_Y - job.pad_y,
                          x * STRIDE_X + first_column * DILATION_X - job.pad_x};
    const Corner output = {
        START(output),
        (image_group * job.out_channels + first_filter) * job.out_height * out_width,
        job.out_height,
        out_width,
        top,
        x};
    add_strip(sums, input, output, out_channels);
  }

  const int first_stored = (split * job.groups.value + group) * job.out_channels + first_filter;
#pragma unroll
  for (int first = 0; first < SUMS; first += SUMS_AT_ONCE) {
    const float total = add_up(room, sums, first);
    const int q = (first + get_local_id(0)) / (TAPS + 1);
    const int tap = (first + get_local_id(0)) % (TAPS + 1);
    const bool stored = get_local_id(0) < SUMS_AT_ONCE && q < min(out_channels, RESULTS);
    const int r = first_row + tap / COLUMNS, s = first_column + tap % COLUMNS;
    if (stored && tap < TAPS && r < FILTER_H && s < FILTER_W) {
      const int filter = (first_stored + q) * channels + c;
      put(START(grad_weights) + (filter * FILTER_H + r) * FILTER_W + s, total, job.accumulate);
    } else if (stored && tap == TAPS && block == 0 && c == 0 && grad_bias_buffer) {
      put(START(grad_bias) + first_stored + q, total, job.accumulate);
    }
  }
}
