// The second half of a backward pass. `products` has a row for each channel and tap of a filter,
// and a column for each output pixel. Those that meet a pixel are added up.
//   SEGMENT     the pixels of one row and channel that a work-item takes: 1 on a GPU
//   BY_OUTPUTS  on a CPU, whether `products` is transposed. A row of taps is then adjacent pixels
#include "conv/col2im.h"
#include "lib/epilogue.cl"
#include "lib/view.cl"

// Goes through the outputs whose filter covers a pixel. `distance` is from the filter's first tap.
#define FOR_OUTPUTS_OVER(axis, pixel, place, distance)                                     \
  for (int place = min((int)quotient(pixel + axis.padding, axis.stride), axis.output - 1), \
           distance = pixel + axis.padding - place * axis.stride.value;                    \
       place >= 0 && (uint)distance <= axis.reach; --place, distance += axis.stride.value)

#if SEGMENT == 1
kernel void col2im(const Col2im job, IN_AS(Wide, products), IN_AS(Weight, bias),
                   OUT_AS(Result, result)) {
  uint image = get_global_id(0);
  if (image >= job.items) return;
  const int x = next_digit(&image, job.x.input);
  const int channel = next_digit(&image, job.channels), group = next_digit(&image, job.groups);
  const int y = next_digit(&image, job.y.input);
  const int first_row = group * job.rows_per_group + channel * job.rows_per_channel;

  float sum = 0;
  FOR_OUTPUTS_OVER(job.y, y, out_y, down) {
    uint r = down;
    if (next_digit(&r, job.y.dilation) != 0) continue;
    float of_row = 0;
    FOR_OUTPUTS_OVER(job.x, x, out_x, across) {
      uint s = across;
      if (next_digit(&s, job.x.dilation) != 0) continue;
      const int row = first_row + r * job.y.rows_per_tap + s * job.x.rows_per_tap;
      of_row += load(START(products) + (row * job.row_length +
                                        (image * job.y.output + out_y) * job.x.output + out_x));
    }
    sum += of_row;
  }
  const int plane = group * job.channels.value + channel;
  store_result(job.epilogue,
               START(result) + (image * job.image_step + plane * job.channel_step + y * job.y.step +
                                x * job.x.step),
               sum + (bias_buffer ? load(START(bias) + plane) : 0));
}
#else
// How many outputs lie so many pixels or fewer past the first.
INLINE int outputs_within(const Spread axis, int pixels) {
  return pixels < 0 ? 0 : min((int)quotient(pixels, axis.stride) + 1, axis.output);
}

// Output i goes to sums[i * stride + shift].
INLINE void add_tap(float* sums, int width, const Spread axis, int shift,
                    global const Wide* outputs) {
  const long stride = axis.stride.value, end = outputs_within(axis, width - 1 - shift);
  long i = outputs_within(axis, -1 - shift);
  for (; stride == 1 && i + 8 <= end; i += 8)
    vstore8(vload8(0, sums + i + shift) + LOAD(8, outputs + i), 0, sums + i + shift);
  for (; i < end; ++i) sums[i * stride + shift] += load(outputs + i);
}

// Tap s of output i goes to sums[i * stride + shift + s].
INLINE void add_rows_of_taps(float* sums, int width, const Col2im job, int shift,
                             global const Wide* outputs) {
  const int taps = job.x.reach + 1, end = outputs_within(job.x, width - 1 - shift);
  for (long i = outputs_within(job.x, -taps - shift); i < end; ++i) {
    const long at = i * job.x.stride.value + shift, past = min((long)taps, width - at);
    global const Wide* row = outputs + i * job.row_length;
    long s = max(-at, 0L);
    for (; s + 8 <= past; s += 8)
      vstore8(vload8(0, sums + at + s) + LOAD(8, row + s), 0, sums + at + s);
    for (; s < past; ++s) sums[at + s] += load(row + s);
  }
}

kernel GROUP_SIZE(1) void col2im(const Col2im job, IN_AS(Wide, products), IN_AS(Weight, bias),
                                 OUT_AS(Result, result)) {
  const uint segments = (job.x.input.value - 1) / SEGMENT + 1;
  uint image = (uint)get_global_id(0) / segments;
  const int left = (uint)get_global_id(0) % segments * SEGMENT,
            width = min(SEGMENT, (int)job.x.input.value - left);
  const int y = next_digit(&image, job.y.input);
  const int channel = next_digit(&image, job.channels), group = next_digit(&image, job.groups);
  const int first_row = group * job.rows_per_group + channel * job.rows_per_channel;
  const int plane = group * job.channels.value + channel;

  float sums[SEGMENT];
  for (int x = 0; x < width; ++x) sums[x] = 0;
  FOR_OUTPUTS_OVER(job.y, y, out_y, down) {
    uint r = down;
    if (next_digit(&r, job.y.dilation) != 0) continue;
    const int row = first_row + r * job.y.rows_per_tap, shift = -job.x.padding - left,
              output = (image * job.y.output + out_y) * job.x.output;
    if (BY_OUTPUTS)
      add_rows_of_taps(sums, width, job, shift, START(products) + (output * job.row_length + row));
    for (uint s = 0; !BY_OUTPUTS && s * job.x.dilation.value <= job.x.reach; ++s) {
      add_tap(sums, width, job.x, s * job.x.dilation.value + shift,
              START(products) + ((row + s * job.x.rows_per_tap) * job.row_length + output));
    }
  }
  global Result* row =
      START(result) + (image * job.image_step + plane * job.channel_step + y * job.y.step);
  const float added = bias_buffer ? load(START(bias) + plane) : 0;
  int x = 0;
  for (; job.x.step == 1 && x + 8 <= width; x += 8)
    store_results8(job.epilogue, row + left + x, vload8(0, sums + x) + added);
  for (; x < width; ++x) store_result(job.epilogue, row + (left + x) * job.x.step, sums[x] + added);
}
#endif
