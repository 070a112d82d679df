// Resampling, by definition. The gradient asks every output along each axis whether it reads the
// input.
#include "lib/long_sum.cl"
#include "pool/spans.cl"

#define FIND_ELEMENT(side)                                                                 \
  const ulong item = item_index(first_group);                                              \
  const int pixels = job.z.side * job.y.side * job.x.side, own = item % pixels;            \
  const int x = own % job.x.side, y = own / job.x.side % job.y.side,                       \
            z = own / job.x.side / job.y.side;                                             \
  const int channel = item / pixels % job.channels, sample = item / pixels / job.channels; \
  if (sample >= job.batch) return
#define OFFSET(side, pixel) \
  (sample * job.side.of[0] + channel * job.side.of[1] + (pixel)*job.side.of[2])
#define SPAN_AT(axis, output) span_of(job.axis, output, job.counts_padding)

INLINE void put_value(global uchar* at, float value, int accumulate) {
  store_value(TYPE, at, accumulate ? load_value(TYPE, at) + value : value);
}

kernel void forward(uint first_group, const Resampling job, ANY(input), ANY(output),
                    OUT_AS(long, indices)) {
  FIND_ELEMENT(output);
  const Span deep = SPAN_AT(z, z), down = SPAN_AT(y, y), across = SPAN_AT(x, x);
  LongSum sum = {0};
  float largest = -INFINITY;
  int winner = (deep.first * job.y.input + down.first) * job.x.input + across.first;
  FOR_SPAN(k, deep) FOR_SPAN(j, down) FOR_SPAN(i, across) {
    const int pixel = (k * job.y.input + j) * job.x.input + i;
    const float value = load_value(TYPE, AT(TYPE, input, OFFSET(input, pixel)));
    add_term(&sum, weight_in(deep, k) * weight_in(down, j) * weight_in(across, i) * value);
    if (value > largest || isnan(value)) largest = value, winner = pixel;
  }
  put_value(AT(TYPE, output, OFFSET(output, own)), IS_MAX ? largest : value_of(sum),
            job.accumulate);
  if (indices_buffer) START(indices)[OFFSET(output, own)] = winner;
}

#define FOR_READERS(o, axis)                \
  for (int o = 0; o < job.axis.output; ++o) \
    if (holds(SPAN_AT(axis, o), axis))

kernel void backward(uint first_group, const Resampling job, ANY(grad_output), ANY(grad_input),
                     IN_AS(long, indices)) {
  FIND_ELEMENT(input);
  LongSum sum = {0};
  FOR_READERS(k, z) FOR_READERS(j, y) FOR_READERS(i, x) {
    const int at = OFFSET(output, (k * job.y.output + j) * job.x.output + i);
    const float weight = IS_MAX ? 1
                                : weight_in(SPAN_AT(z, k), z) * weight_in(SPAN_AT(y, j), y) *
                                      weight_in(SPAN_AT(x, i), x);
    if (!IS_MAX || START(indices)[at] == own)
      add_term(&sum, weight * load_value(TYPE, AT(TYPE, grad_output, at)));
  }
  put_value(AT(TYPE, grad_input, OFFSET(input, own)), value_of(sum), job.accumulate);
}
