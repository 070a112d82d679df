// Depthwise convolution of small planes on a CPU. A work-item takes eight channels of some images,
// as the lanes of a vector, so it needs no long rows.
//   BACKWARD, WEIGHTS  the direction, if it is not forward
//   MOST_PIXELS        of a plane or a filter; a multiple of 8
//   PADDED             whether it pads them. Otherwise it leaves out the products with padding
#include "conv/padded_planes.cl"
#include "lib/view.cl"

#define FORWARD (!BACKWARD && !WEIGHTS)

INLINE Lanes whole(int lanes, int pixels) { return (Lanes){lanes, pixels, pixels}; }

// The outputs [first, end) that meet a pixel by one tap, and the pixel of the first.
typedef struct {
  int first, end, pixel;
} Meetings;

INLINE Meetings meetings_of(const PlaneAxis axis, int tap) {
  const int shift = tap * axis.dilation - axis.padding, last = axis.input - 1 - shift;
  const int first = shift < 0 ? quotient(-1 - shift, axis.stride) + 1 : 0;
  return (Meetings){first, last < 0 ? 0 : min((int)quotient(last, axis.stride) + 1, axis.output),
                    first * (int)axis.stride.value + shift};
}

// Adds to whichever of the three is the direction's result.
INLINE void meet(const DepthwisePlanes job, float8* input, float8* filter, float8* output) {
  const long step = job.x.stride.value;
  for (int s = 0; s < job.x.filter; ++s) {
    const Meetings across = meetings_of(job.x, s);
    for (int r = 0; across.first < across.end && r < job.y.filter; ++r) {
      const Meetings down = meetings_of(job.y, r);
      float8 weight = filter[r * job.x.filter + s];
      for (int out_y = down.first, y = down.pixel; out_y < down.end;
           ++out_y, y += job.y.stride.value) {
        float8 *pixel = input + y * job.x.input + across.pixel,
               *row = output + out_y * job.x.output;
        float8 of_row = 0;
#pragma unroll 2
        for (long x = across.first; x < across.end; ++x, pixel += step) {
          if (WEIGHTS) of_row += *pixel * row[x];
          if (BACKWARD) *pixel += weight * row[x];
          if (FORWARD) row[x] += weight * *pixel;
        }
        if (WEIGHTS) weight += of_row;
      }
      if (WEIGHTS) filter[r * job.x.filter + s] = weight;
    }
  }
}

// Each split of the batch leaves a gradient of the weights and of the bias of its own.
kernel GROUP_SIZE(1) void convolve(const DepthwisePlanes job, OUT(input), OUT(weights), OUT(bias),
                                   OUT(output)) {
  float8 input[MOST_PIXELS], filter[MOST_PIXELS], output[MOST_PIXELS], bias = 0;
  uint split = get_group_id(0);
  const int channel = next_digit(&split, job.blocks) * 8, lanes = min(8, job.channels - channel);
  const Lanes inputs = whole(lanes, job.y.input * job.x.input),
              taps = whole(lanes, job.y.filter * job.x.filter),
              outputs = whole(lanes, job.y.output * job.x.output), biases = whole(lanes, 1);
  if (WEIGHTS) fill(filter, taps.pixels, 0);
  if (!WEIGHTS) import_planes(filter, START(weights) + channel * taps.pitch, taps);
  if (!WEIGHTS && bias_buffer) import_planes(&bias, START(bias) + channel, biases);
  Padded padded;
  if (PADDED) prepare(&padded, job);

  const uint first = split * job.images_per_item;
  for (uint image = first; image < min(first + job.images_per_item, (uint)job.batch); ++image) {
    global Element* input_planes = START(input) + (image * job.channels + channel) * inputs.pitch;
    global Element* output_planes =
        START(output) + (image * job.channels + channel) * outputs.pitch;
    BACKWARD ? fill(input, inputs.pixels, bias) : import_planes(input, input_planes, inputs);
    FORWARD ? fill(output, outputs.pixels, bias) : import_planes(output, output_planes, outputs);
    PADDED ? meet_padded(job, &padded, input, filter, output) : meet(job, input, filter, output);
    if (BACKWARD) export_planes(input_planes, inputs, input, job.epilogue);
    if (FORWARD) export_planes(output_planes, outputs, output, job.epilogue);
    for (int i = 0; WEIGHTS && bias_buffer && i < outputs.pixels; ++i) bias += output[i];
  }
  if (!WEIGHTS) return;
  const int first_filter = split * job.channels + channel;
  export_planes(START(weights) + first_filter * taps.pitch, taps, filter, job.epilogue);
  if (bias_buffer) export_planes(START(bias) + first_filter, biases, &bias, job.epilogue);
}
