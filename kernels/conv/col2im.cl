// The second half of a backward pass. `products` has a row for each channel and tap of a filter,
// and a column for each output pixel. A work-item adds up those that meet one pixel of one channel.
#include "conv/col2im.h"
#include "lib/epilogue.cl"
#include "lib/view.cl"

// Goes through the outputs whose filter covers a pixel. `distance` is from the filter's first tap.
#define FOR_OUTPUTS_OVER(axis, pixel, place, distance)                                     \
  for (int place = min((int)quotient(pixel + axis.padding, axis.stride), axis.output - 1), \
           distance = pixel + axis.padding - place * axis.stride.value;                    \
       place >= 0 && (uint)distance <= axis.reach; --place, distance += axis.stride.value)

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
