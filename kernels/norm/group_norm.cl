// Group normalisation in three steps: two sums over each channel of each sample, a formula for each
// from its group's sums, and the results. Deviations d are taken from a channel's first pixel, so
// that a large mean costs little accuracy.
//   TYPE  of the images
#include "lib/long_sum.cl"
#include "norm/group_norm.h"
#include "strided/lines.cl"

#define FIND_LINE()                                            \
  if (get_global_id(0) >= lines.items) return;                 \
  const int4 place = offsets_at(lines.walk, get_global_id(0)); \
  const int first = place.s0 * job.strides.of[0] + place.s1 * job.strides.of[1]
#define LENGTH(pixel) \
  min(WIDTH, lines.is_along_pixels ? job.pixels - (int)(pixel) : job.channels - place.s1)
#define LINE(tensor, pixel) \
  (Line) { AT(TYPE, tensor, first + (pixel)*job.strides.of[2]), 1, LENGTH(pixel) }
// Of a tensor that has a number for each channel.
#define PER_CHANNEL(type, start) load_line(type, (Line){start, !lines.is_along_pixels, LENGTH(0)})

// The sums of d and d * d; or with a gradient g, of g and g * d.
kernel void survey(const Grouping job, const GroupLines lines, ANY(input), ANY(grad_output),
                   ANY(partial)) {
  FIND_LINE();
  const int lanes[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  const Vector origin = PER_CHANNEL(TYPE, AT(TYPE, input, first));
  Vector sum = 0, products = 0;
  for (uint pixel = place.s2; pixel < job.pixels; pixel += lines.pixel_step) {
    const Vector d = load_line(TYPE, LINE(input, pixel)) - origin;
    const Vector term = grad_output_buffer ? load_line(TYPE, LINE(grad_output, pixel)) : d;
    const PASTE(int, WIDTH) exists = PASTE(vload, WIDTH)(0, lanes) < LENGTH(pixel);
    sum += exists ? term : 0;
    products += exists ? term * d : 0;
  }
  const int length = lines.is_along_pixels ? WIDTH : LENGTH(0);
  store_line(TYPE_FLOAT32, (Line){AT(TYPE_FLOAT32, partial, place.s3), 1, length}, sum);
  store_line(TYPE_FLOAT32,
             (Line){AT(TYPE_FLOAT32, partial, place.s3 + lines.partial_sums), 1, length}, products);
}

#define OF_CHANNEL(plane, c) \
  START(planes)[(PLANE_OF_##plane * (long)job.batch + sample) * job.channels + (c)]

#define FIND_GROUP()                                               \
  const int group = get_global_id(0), sample = group / job.groups, \
            size = job.channels / job.groups;                      \
  if (sample >= job.batch) return;                                 \
  const int first = group % job.groups * size;                     \
  const float count = (float)size * job.pixels
#define FOR_CHANNELS(c) for (int c = first; c < first + size; ++c)
#define ORIGIN(c) \
  load_value(TYPE, AT(TYPE, input, sample* job.strides.of[0] + (c)*job.strides.of[1]))
#define WEIGHT(c) (weights_buffer ? load(START(weights) + (c)) : 1)

kernel void forward_formulas(const Grouping job, ANY(input), IN_AS(Wide, weights),
                             IN_AS(Wide, bias), OUT_AS(Wide, saved_mean),
                             OUT_AS(Wide, saved_inverse_std), OUT_AS(float, planes)) {
  FIND_GROUP();
  LongSum excess = {0}, squares = {0};
  FOR_CHANNELS(c) add_term(&excess, ORIGIN(c) - ORIGIN(first) + OF_CHANNEL(SUM, c) / job.pixels);
  const float correction = value_of(excess) / size, mean = ORIGIN(first) + correction;
  FOR_CHANNELS(c) {
    const float own_mean = OF_CHANNEL(SUM, c) / job.pixels,
                shift = ORIGIN(c) - ORIGIN(first) + own_mean - correction;
    add_term(&squares,
             fdim(OF_CHANNEL(PRODUCTS, c) / job.pixels, own_mean * own_mean) + shift * shift);
  }
  const float scale = 1 / sqrt(value_of(squares) / size + job.epsilon);
  if (saved_mean_buffer) store(START(saved_mean) + group, mean);
  if (saved_inverse_std_buffer) store(START(saved_inverse_std) + group, scale);
  FOR_CHANNELS(c) {
    OF_CHANNEL(MEAN, c) = mean;
    OF_CHANNEL(PER_DEVIATION, c) = scale * WEIGHT(c);
    OF_CHANNEL(CONSTANT, c) = bias_buffer ? load(START(bias) + c) : 0;
  }
}

// It leaves each sample's share of the weights' gradient in PRODUCTS.
kernel void backward_formulas(const Grouping job, ANY(input), IN_AS(Wide, weights),
                              IN_AS(Wide, saved_mean), IN_AS(Wide, saved_inverse_std),
                              OUT_AS(float, planes)) {
  FIND_GROUP();
  const float mean = load(START(saved_mean) + group),
              scale = load(START(saved_inverse_std) + group);
  LongSum gradient = {0}, covariance = {0};
  FOR_CHANNELS(c) {
    OF_CHANNEL(PRODUCTS, c) =
        scale * (OF_CHANNEL(PRODUCTS, c) + (ORIGIN(c) - mean) * OF_CHANNEL(SUM, c));
    add_term(&gradient, WEIGHT(c) * OF_CHANNEL(SUM, c));
    add_term(&covariance, WEIGHT(c) * OF_CHANNEL(PRODUCTS, c));
  }
  FOR_CHANNELS(c) {
    OF_CHANNEL(MEAN, c) = mean;
    OF_CHANNEL(PER_DEVIATION, c) = -scale * scale * value_of(covariance) / count;
    OF_CHANNEL(PER_GRADIENT, c) = scale * WEIGHT(c);
    OF_CHANNEL(CONSTANT, c) = -scale * value_of(gradient) / count;
  }
}

#define TERM(plane) PER_CHANNEL(TYPE_FLOAT32, (global uchar*)&OF_CHANNEL(plane, place.s1))

kernel void apply(const Grouping job, const GroupLines lines, ANY(input), ANY(grad_output),
                  OUT_AS(float, planes), ANY(result)) {
  FIND_LINE();
  const int sample = place.s0;
  const Vector mean = TERM(MEAN), per_deviation = TERM(PER_DEVIATION), added = TERM(CONSTANT);
  const Vector per_gradient = grad_output_buffer ? TERM(PER_GRADIENT) : 0;
  for (uint pixel = place.s2; pixel < job.pixels; pixel += lines.pixel_step) {
    Vector result = (load_line(TYPE, LINE(input, pixel)) - mean) * per_deviation + added;
    if (grad_output_buffer) result += load_line(TYPE, LINE(grad_output, pixel)) * per_gradient;
    if (job.accumulate) result += load_line(TYPE, LINE(result, pixel));
    store_line(TYPE, LINE(result, pixel), result);
  }
}
