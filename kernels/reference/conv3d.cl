// 3-D convolution, by definition. A work-item takes one result; a group, if it is a weight's.
#include "lib/long_sum.cl"
#include "lib/tensor.cl"
#include "reference/conv3d.h"

#define COUNT(side) (job.z.side * job.y.side * job.x.side)
#define SIZES(side) (int4)(job.z.side, job.y.side, job.x.side, 1)
#define AT(tensor, strides, outer, channel, voxel) \
  (START(tensor) +                                 \
   ((outer)*job.strides.of[0] + (channel)*job.strides.of[1] + (voxel)*job.strides.of[2]))

INLINE int4 place_of(int index, int4 sizes) {
  return (int4)(index / sizes.s2 / sizes.s1, index / sizes.s2 % sizes.s1, index % sizes.s2, 0);
}

// -1 if it lies outside.
INLINE int index_of(int4 place, int4 sizes) {
  return all(place >= 0 && place < sizes) ? (place.s0 * sizes.s1 + place.s1) * sizes.s2 + place.s2
                                          : -1;
}

INLINE int4 reach_of(const Volumes job, int tap) {
  return place_of(tap, SIZES(filter)) * SIZES(dilation) -
         (int4)(job.z.padding, job.y.padding, job.x.padding, 0);
}

INLINE int input_under(const Volumes job, int output, int tap) {
  return index_of(place_of(output, SIZES(output)) * SIZES(stride) + reach_of(job, tap),
                  SIZES(input));
}

#define FIND_RESULT(side, per_group)                                                             \
  const ulong item = item_index(first_group);                                                    \
  const int voxel = item % COUNT(side), channel = item / COUNT(side) % (job.groups * per_group), \
            group = channel / per_group;                                                         \
  const ulong sample = item / COUNT(side) / (job.groups * per_group);                            \
  if (sample >= job.batch) return;                                                               \
  LongSum sum = {0}

kernel void to_output(uint first_group, const Volumes job, IN(input), IN(weights), IN(bias),
                      OUT(output)) {
  FIND_RESULT(output, job.out_channels);
  for (int tap = 0; tap < COUNT(filter); ++tap) {
    const int under = input_under(job, voxel, tap);
    for (int c = 0; under >= 0 && c < job.channels; ++c)
      add_term(&sum, load(AT(input, input, sample, group * job.channels + c, under)) *
                         load(AT(weights, weights, channel, c, tap)));
  }
  put(AT(output, output, sample, channel, voxel),
      value_of(sum) + (bias_buffer ? load(START(bias) + channel) : 0), job.accumulate);
}

kernel void to_input(uint first_group, const Volumes job, IN(output), IN(weights), OUT(input)) {
  FIND_RESULT(input, job.channels);
  for (int tap = 0; tap < COUNT(filter); ++tap) {
    const int4 strided = place_of(voxel, SIZES(input)) - reach_of(job, tap);
    const int over =
        all(strided % SIZES(stride) == 0) ? index_of(strided / SIZES(stride), SIZES(output)) : -1;
    for (int k = group * job.out_channels; over >= 0 && k < (group + 1) * job.out_channels; ++k)
      add_term(&sum, load(AT(output, output, sample, k, over)) *
                         load(AT(weights, weights, k, channel % job.channels, tap)));
  }
  put(AT(input, input, sample, channel, voxel), value_of(sum), job.accumulate);
}

// Each filter's first group gives its bias's gradient too, if that is not null.
kernel void to_weights(uint first_group, const Volumes job, IN(input), IN(output), OUT(weights),
                       OUT(bias)) {
  local float room[2][256];
  const int index = first_group + get_group_id(0), item = get_local_id(0),
            items = get_local_size(0);
  const int tap = index % COUNT(filter), c = index / COUNT(filter) % job.channels,
            k = index / COUNT(filter) / job.channels;
  LongSum products = {0}, gradients = {0};
  for (uint i = item; i < job.batch * COUNT(output); i += items) {
    const int sample = i / COUNT(output), voxel = i % COUNT(output),
              under = input_under(job, voxel, tap);
    const float gradient = load(AT(output, output, sample, k, voxel));
    add_term(&gradients, gradient);
    if (under >= 0)
      add_term(&products, gradient * load(AT(input, input, sample,
                                             k / job.out_channels * job.channels + c, under)));
  }
  const float weight = sum_over_lanes(room[0], value_of(products), item, items, 1),
              bias = sum_over_lanes(room[1], value_of(gradients), item, items, 1);
  if (item == 0) put(AT(weights, weights, k, c, tap), weight, job.accumulate);
  if (item == 0 && bias_buffer && tap == 0 && c == 0) put(START(bias) + k, bias, job.accumulate);
}
