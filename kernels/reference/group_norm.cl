// Group normalisation, by definition. A group of work-items takes a group of channels of one
// sample; or for the weights' gradients, one channel of all samples.
#include "lib/long_sum.cl"
#include "lib/tensor.cl"
#include "norm/group_norm.h"

INLINE float total_of(local float* room, const LongSum sum) {
  barrier(CLK_LOCAL_MEM_FENCE);
  sum_over_lanes(room, value_of(sum), get_local_id(0), get_local_size(0), 1);
  barrier(CLK_LOCAL_MEM_FENCE);
  return room[0];
}

#define AT(tensor)                                                             \
  (START(tensor) + (sample * job.strides.of[0] + channel * job.strides.of[1] + \
                    i % job.pixels * job.strides.of[2]))
#define FIND_GROUP()                                                            \
  local float room[256];                                                        \
  const int group = first_group + get_group_id(0), sample = group / job.groups, \
            size = job.channels / job.groups, count = size * job.pixels
#define FOR_VALUES                        \
  for (uint i = get_local_id(0), channel; \
       channel = group % job.groups * size + i / job.pixels, i < count; i += get_local_size(0))
#define WEIGHT (weights_buffer ? load(START(weights) + channel) : 1)
#define NORMALISED \
  ((load(AT(input)) - load(START(saved_mean) + group)) * load(START(saved_inverse_std) + group))

kernel void forward(uint first_group, const Grouping job, IN(input), IN_AS(Wide, weights),
                    IN_AS(Wide, bias), OUT_AS(Wide, saved_mean), OUT_AS(Wide, saved_inverse_std),
                    OUT(output)) {
  FIND_GROUP();
  LongSum values = {0}, rest = {0}, squares = {0};
  FOR_VALUES add_term(&values, load(AT(input)));
  const float estimate = total_of(room, values) / count;
  FOR_VALUES add_term(&rest, load(AT(input)) - estimate);
  const float mean = estimate + total_of(room, rest) / count;
  FOR_VALUES add_term(&squares, pown(load(AT(input)) - mean, 2));
  const float scale = 1 / sqrt(total_of(room, squares) / count + job.epsilon);
  if (saved_mean_buffer && get_local_id(0) == 0) store(START(saved_mean) + group, mean);
  if (saved_inverse_std_buffer && get_local_id(0) == 0)
    store(START(saved_inverse_std) + group, scale);
  FOR_VALUES put(
      AT(output),
      (load(AT(input)) - mean) * scale * WEIGHT + (bias_buffer ? load(START(bias) + channel) : 0),
      job.accumulate);
}

#define GIVEN                                                                                \
  uint first_group, const Grouping job, IN(grad_output), IN(input), IN_AS(Wide, saved_mean), \
      IN_AS(Wide, saved_inverse_std)

kernel void backward(GIVEN, IN_AS(Wide, weights), OUT(grad_input)) {
  FIND_GROUP();
  LongSum gradients = {0}, products = {0};
  FOR_VALUES {
    add_term(&gradients, load(AT(grad_output)) * WEIGHT);
    add_term(&products, load(AT(grad_output)) * WEIGHT * NORMALISED);
  }
  const float gradient = total_of(room, gradients), product = total_of(room, products);
  FOR_VALUES {
    put(AT(grad_input),
        load(START(saved_inverse_std) + group) *
            (load(AT(grad_output)) * WEIGHT - (gradient + NORMALISED * product) / count),
        job.accumulate);
  }
}

kernel void of_weights(GIVEN, OUT_AS(Wide, grad_weights), OUT_AS(Wide, grad_bias)) {
  local float room[256];
  const int channel = first_group + get_group_id(0);
  LongSum gradients = {0}, products = {0};
  for (uint i = get_local_id(0); i < job.batch * job.pixels; i += get_local_size(0)) {
    const int sample = i / job.pixels,
              group = sample * job.groups + channel / (job.channels / job.groups);
    add_term(&gradients, load(AT(grad_output)));
    add_term(&products, load(AT(grad_output)) * NORMALISED);
  }
  const float gradient = total_of(room, gradients), product = total_of(room, products);
  if (grad_weights_buffer && get_local_id(0) == 0)
    put(START(grad_weights) + channel, product, job.accumulate);
  if (grad_bias_buffer && get_local_id(0) == 0)
    put(START(grad_bias) + channel, gradient, job.accumulate);
}
