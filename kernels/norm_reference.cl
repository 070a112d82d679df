// Batch and layer normalisation, by definition. One work-item takes one set of values that are
// normalised together: a channel, or a row.
#include "common.cl"
#include "long_sum.cl"

// The tensor is [outer][sets][inner]. Weights go with the sets, or else with the inner index.
typedef struct {
  int outer, sets, inner, by_set;
  float epsilon, momentum;
  int training, accumulate;
} Norm;

#define FOR_VALUES(norm)                 \
  for (int n = 0; n < (norm).outer; ++n) \
    for (int i = 0; i < (norm).inner; ++i)
#define AT(norm, set) ((n * (norm).sets + (set)) * (norm).inner + i)

// x is normalised as (x - mean.x - mean.y) * scale.
typedef struct {
  float2 mean;
  float variance, scale;
} Statistics;

INLINE float normalised(const Statistics by, float x) {
  return (x - by.mean.x - by.mean.y) * by.scale;
}

INLINE Statistics statistics_of(const Norm norm, int set, global const float* input,
                                global const float* running_mean,
                                global const float* running_variance) {
  Statistics by = {0, 0, 1};
  if (norm.training) {
    LongSum rough = {0}, rest = {0}, squares = {0};
    FOR_VALUES(norm) add_term(&rough, input[AT(norm, set)]);
    by.mean.x = value_of(rough) / (norm.outer * norm.inner);
    FOR_VALUES(norm) add_term(&rest, normalised(by, input[AT(norm, set)]));
    by.mean.y = value_of(rest) / (norm.outer * norm.inner);
    FOR_VALUES(norm)
    add_term(&squares, normalised(by, input[AT(norm, set)]) * normalised(by, input[AT(norm, set)]));
    by.variance = value_of(squares) / (norm.outer * norm.inner);
  } else {
    by.mean.x = running_mean[set];
    by.variance = running_variance[set];
  }
  by.scale = 1 / sqrt(by.variance + norm.epsilon);
  return by;
}

kernel void forward(const Norm norm, IN(input), IN(weights), IN(bias), OUT(running_mean),
                    OUT(running_variance), OUT(output)) {
  if (get_global_id(0) >= norm.sets) return;
  const int set = get_global_id(0);
  const Statistics by =
      statistics_of(norm, set, START(input), START(running_mean), START(running_variance));
  FOR_VALUES(norm) {
    const int w = norm.by_set ? set : i;
    put(START(output) + AT(norm, set),
        normalised(by, START(input)[AT(norm, set)]) * START(weights)[w] + START(bias)[w],
        norm.accumulate);
  }
  if (!norm.training || !running_mean_buffer) return;
  const float count = norm.outer * norm.inner;
  START(running_mean)[set] += norm.momentum * (by.mean.x + by.mean.y - START(running_mean)[set]);
  START(running_variance)
  [set] += norm.momentum * (by.variance * count / (count - 1) - START(running_variance)[set]);
}

// Weights that go with the sets get their gradients here, if those are not null.
kernel void backward(const Norm norm, IN(grad_output), IN(input), IN(weights), IN(running_mean),
                     IN(running_variance), OUT(grad_input), OUT(grad_weights), OUT(grad_bias)) {
  if (get_global_id(0) >= norm.sets) return;
  const int set = get_global_id(0);
  const Statistics by =
      statistics_of(norm, set, START(input), START(running_mean), START(running_variance));
  LongSum gradients = {0}, products = {0};
  FOR_VALUES(norm) {
    const float g = START(grad_output)[AT(norm, set)] * (norm.by_set ? 1 : START(weights)[i]);
    add_term(&gradients, g);
    add_term(&products, g * normalised(by, START(input)[AT(norm, set)]));
  }
  if (grad_weights_buffer) {
    put(START(grad_weights) + set, value_of(products), norm.accumulate);
    put(START(grad_bias) + set, value_of(gradients), norm.accumulate);
  }
  if (!grad_input_buffer) return;
  FOR_VALUES(norm) {
    float g = START(grad_output)[AT(norm, set)] * (norm.by_set ? 1 : START(weights)[i]);
    if (norm.training) {
      g -=
          (value_of(gradients) + normalised(by, START(input)[AT(norm, set)]) * value_of(products)) /
          (norm.outer * norm.inner);
    }
    put(START(grad_input) + AT(norm, set), g * by.scale * (norm.by_set ? START(weights)[set] : 1),
        norm.accumulate);
  }
}

kernel void keep_statistics(const Norm norm, IN(input), OUT(kept)) {
  const size_t set = get_global_id(0);
  if (set < norm.sets)
    ((global Statistics*)START(kept))[set] = statistics_of(norm, set, START(input), 0, 0);
}

// For weights that go with the inner index: a group to each. `kept` may be null.
kernel void inner_gradients(const Norm norm, IN(kept), IN(grad_output), IN(input),
                            OUT(grad_weights), OUT(grad_bias)) {
  local float room[2][256];
  const int item = get_local_id(0), items = get_local_size(0);
  LongSum products = {0}, gradients = {0};
  for (uint set = item; set < norm.sets; set += items) {
    const Statistics by = kept_buffer ? ((global const Statistics*)START(kept))[set]
                                      : statistics_of(norm, set, START(input), 0, 0);
    const int at = set * norm.inner + get_group_id(0);
    add_term(&products, START(grad_output)[at] * normalised(by, START(input)[at]));
    add_term(&gradients, START(grad_output)[at]);
  }
  const float weight = sum_over_lanes(room[0], value_of(products), item, items, 1);
  const float bias = sum_over_lanes(room[1], value_of(gradients), item, items, 1);
  if (item != 0) return;
  put(START(grad_weights) + get_group_id(0), weight, norm.accumulate);
  put(START(grad_bias) + get_group_id(0), bias, norm.accumulate);
}
