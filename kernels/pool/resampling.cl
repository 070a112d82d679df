// Resizing, and the poolings that have no kernel of their own. A work-item takes one pixel of a
// line of channels. The walk counts channels, x, y and z, and what is left of its index is the
// sample.
#include "pool/spans.cl"
#include "strided/lines.cl"

#define Indices PASTE(int, WIDTH)

#define FIND_PIXEL()                                          \
  if (get_global_id(0) >= items) return;                      \
  const uint sample = quotient(get_global_id(0), per_sample); \
  const int4 place = offsets_at(walk, get_global_id(0));      \
  const int length = min(WIDTH, job.channels - place.s0)
#define OFFSET(strides, pixel) \
  (sample * strides.of[0] + place.s0 * strides.of[1] + (pixel)*strides.of[2])
#define LINE(tensor, strides, pixel) \
  (Line) { AT(TYPE, tensor, OFFSET(strides, pixel)), strides.of[1], length }
#define PIXEL(side, k, j, i) (((k)*job.y.side + (j)) * job.x.side + (i))
#define ON_PIXELS const Resampling job, const Walk walk, uint items, const Divisor per_sample

INLINE void put_line(const Line line, Vector values, int accumulate) {
  store_line(TYPE, line, accumulate ? load_line(TYPE, line) + values : values);
}

kernel void forward(ON_PIXELS, ANY(input), ANY(output), OUT_AS(long, indices)) {
  FIND_PIXEL();
  const Span x = span_of(job.x, place.s1, job.counts_padding),
             y = span_of(job.y, place.s2, job.counts_padding),
             z = span_of(job.z, place.s3, job.counts_padding);
  Vector result = IS_MAX ? -INFINITY : 0;
  Indices winners = PIXEL(input, z.first, y.first, x.first);
  FOR_SPAN(k, z) FOR_SPAN(j, y) {
    Vector of_row = 0;
    FOR_SPAN(i, x) {
      const Vector value = load_line(TYPE, LINE(input, job.input, PIXEL(input, k, j, i)));
      of_row += weight_in(x, i) * value;
      const Indices wins = value > result || isnan(value);
      if (IS_MAX)
        winners = wins ? (Indices)PIXEL(input, k, j, i) : winners, result = wins ? value : result;
    }
    if (!IS_MAX) result += weight_in(z, k) * weight_in(y, j) * of_row;
  }
  const int own = PIXEL(output, place.s3, place.s2, place.s1);
  put_line(LINE(output, job.output, own), result, job.accumulate);
#pragma unroll
  for (int c = 0; c < WIDTH; ++c) {
    if (IS_MAX && indices_buffer && c < length)
      START(indices)[OFFSET(job.output, own) + c * job.output.of[1]] = ((const int*)&winners)[c];
  }
}

// All outputs whose span holds the input are among these.
INLINE Span outputs_near(const Resampled axis, int i) {
  int first = 0, last = axis.output - 1;
  if (SPAN == SPAN_WINDOW) {
    first = (max(i + axis.padding - (axis.window - 1) * axis.dilation, 0) + axis.stride - 1) /
            axis.stride;
    last = (i + axis.padding) / axis.stride;
  } else if (SPAN == SPAN_ADAPTIVE) {
    first = (long)i * axis.output / axis.input;
    last = ((long)(i + 1) * axis.output - 1) / axis.input;
  } else if (axis.ratio > 0) {
    // With room for roundings.
    const int margin = 1 + axis.output / (1 << 20);
    first = max(convert_int_sat((i - (SPAN == SPAN_LINEAR) - axis.shift) / axis.ratio) - margin, 0);
    last = min(convert_int_sat((i + 1 - axis.shift) / axis.ratio), last) + margin;
  }
  return (Span){first, min(last + 1, axis.output), 1};
}

kernel void backward(ON_PIXELS, ANY(grad_output), ANY(grad_input), IN_AS(long, indices)) {
  FIND_PIXEL();
  const int own = PIXEL(input, place.s3, place.s2, place.s1);
  const Span x = outputs_near(job.x, place.s1), y = outputs_near(job.y, place.s2),
             z = outputs_near(job.z, place.s3);
  Vector sum = 0;
  FOR_SPAN(k, z) FOR_SPAN(j, y) {
    const Span deep = span_of(job.z, k, job.counts_padding),
               down = span_of(job.y, j, job.counts_padding);
    if (!holds(deep, place.s3) || !holds(down, place.s2)) continue;
    Vector of_row = 0;
    FOR_SPAN(i, x) {
      const Span across = span_of(job.x, i, job.counts_padding);
      if (!holds(across, place.s1)) continue;
      const Vector gradient =
          load_line(TYPE, LINE(grad_output, job.output, PIXEL(output, k, j, i)));
      int winners[WIDTH];
#pragma unroll
      for (int c = 0; IS_MAX && c < WIDTH; ++c)
        winners[c] = START(indices)[OFFSET(job.output, PIXEL(output, k, j, i)) +
                                    min(c, length - 1) * job.output.of[1]];
      of_row += !IS_MAX                                  ? weight_in(across, place.s1) * gradient
                : PASTE(vload, WIDTH)(0, winners) == own ? gradient
                                                         : (Vector)0;
    }
    sum += IS_MAX ? of_row : weight_in(deep, place.s3) * weight_in(down, place.s2) * of_row;
  }
  put_line(LINE(grad_input, job.input, own), sum, job.accumulate);
}
