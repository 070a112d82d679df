// Batch and layer normalisation, by definition. A team takes one set of values that are normalised
// together: a channel, or a row.
//   GROUPS_SHARE  whether a team can be a whole group; else it is always one work-item
#include "lib/activation.cl"
#include "lib/long_sum.cl"
#include "lib/tensor.cl"
#include "reference/norm.h"

// Its lanes form a grid of outer by inner indices.
typedef struct {
  local float* room;
  uint lane, lanes, inner_lanes;
} Team;

#define ALONE ((Team){0, 0, 1, 1})

INLINE Team team_of(const Norm norm, local float* room) {
  if (!GROUPS_SHARE) return ALONE;
  return (Team){room, get_local_id(0) % norm.lanes, norm.lanes, norm.inner_lanes};
}

INLINE float total_of(const Team team, const LongSum sum) {
  if (team.lanes == 1) return value_of(sum);
  barrier(CLK_LOCAL_MEM_FENCE);
  sum_over_lanes(team.room, value_of(sum), team.lane, team.lanes, 1);
  barrier(CLK_LOCAL_MEM_FENCE);
  return team.room[0];
}

#define FOR_VALUES(norm, team)                                                                    \
  for (uint n = team.lane / team.inner_lanes; n < norm.outer; n += team.lanes / team.inner_lanes) \
    for (uint i = team.lane % team.inner_lanes; i < norm.inner; i += team.inner_lanes)
#define AT(norm, set) ((n * (norm).sets + (set)) * (norm).inner + i)

INLINE float normalised(const Statistics by, float x) {
  return (x - by.estimate - by.correction) * by.scale;
}

// From the input, unless a mean and a spread are given. The spread is a variance in inference, and
// otherwise the inverse of the standard deviation.
INLINE Statistics statistics_of(const Norm norm, const Team team, int set,
                                global const Element* input, global const Wide* mean,
                                global const Wide* spread) {
  Statistics by = {0, 0, 0, 1};
  if (!mean) {
    LongSum rough = {0}, rest = {0}, squares = {0};
    const float count = norm.outer * norm.inner;
    if (norm.is_centred) {
      by.estimate = load(&input[set * norm.inner]);  // so that a constant has no rounding error
      FOR_VALUES(norm, team) add_term(&rough, normalised(by, load(&input[AT(norm, set)])));
      by.estimate += total_of(team, rough) / count;
      FOR_VALUES(norm, team) add_term(&rest, normalised(by, load(&input[AT(norm, set)])));
      by.correction = total_of(team, rest) / count;
    }
    FOR_VALUES(norm, team) {
      const float deviation = normalised(by, load(&input[AT(norm, set)]));
      add_term(&squares, deviation / count * deviation);
    }
    by.variance = total_of(team, squares);
  } else {
    by.estimate = load(mean + set);
    by.variance = load(spread + set);
  }
  by.scale = mean && norm.training ? load(spread + set) : 1 / sqrt(by.variance + norm.epsilon);
  return by;
}

INLINE float weight_at(global const Wide* weights, int at) {
  return weights ? load(weights + at) : 1;
}

kernel void forward(uint first_group, const Norm norm, IN(input), IN_AS(Wide, weights),
                    IN_AS(Wide, bias), IN(residual), OUT_AS(Wide, running_mean),
                    OUT_AS(Wide, running_variance), OUT_AS(Wide, saved_mean),
                    OUT_AS(Wide, saved_inverse_std), OUT(output)) {
  local float room[256];
  const Team team = team_of(norm, room);
  const uint set = item_index(first_group) / team.lanes;
  if (set >= norm.sets) return;
  const Statistics by =
      statistics_of(norm, team, set, START(input), norm.training ? 0 : START(running_mean),
                    START(running_variance));
  FOR_VALUES(norm, team) {
    const int w = norm.by_set ? set : i;
    const float sum =
        normalised(by, load(&START(input)[AT(norm, set)])) * weight_at(OPTIONAL(weights), w) +
        (bias_buffer ? load(START(bias) + w) : 0) +
        (residual_buffer ? load(START(residual) + AT(norm, set)) : 0);
    put(START(output) + AT(norm, set), activated(norm.activation, sum), norm.accumulate);
  }
  if (saved_mean_buffer && team.lane == 0) {
    store(START(saved_mean) + set, by.estimate + by.correction);
    store(START(saved_inverse_std) + set, by.scale);
  }
  if (!norm.training || !running_mean_buffer || team.lane != 0) return;
  const float count = norm.outer * norm.inner;
  global Wide* mean = START(running_mean) + set;
  global Wide* variance = START(running_variance) + set;
  put(mean, norm.momentum * (by.estimate + by.correction - load(mean)), true);
  put(variance, norm.momentum * (by.variance * (count / (count - 1)) - load(variance)), true);
}

// The gradient inside the activation, whose `output` is null if there is none.
INLINE float gradient_of(const Norm norm, global const Element* grad_output,
                         global const Element* output, int at) {
  return gradient_from_output(norm.activation, load(grad_output + at),
                              output ? load(output + at) : 0);
}

// Weights that go with the sets get their gradients here, if those are not null.
kernel void backward(uint first_group, const Norm norm, IN(grad_output), IN(output), IN(input),
                     IN_AS(Wide, weights), IN_AS(Wide, mean), IN_AS(Wide, spread), OUT(grad_input),
                     OUT(grad_residual), OUT_AS(Wide, grad_weights), OUT_AS(Wide, grad_bias)) {
  local float room[256];
  const Team team = team_of(norm, room);
  const uint set = item_index(first_group) / team.lanes;
  if (set >= norm.sets) return;
  const Statistics by =
      statistics_of(norm, team, set, START(input), OPTIONAL(mean), OPTIONAL(spread));
  LongSum gradients = {0}, products = {0};
  FOR_VALUES(norm, team) {
    const float g = gradient_of(norm, START(grad_output), OPTIONAL(output), AT(norm, set)) *
                    (norm.by_set ? 1 : weight_at(OPTIONAL(weights), i));
    add_term(&gradients, norm.is_centred ? g : 0);
    add_term(&products, g * normalised(by, load(&START(input)[AT(norm, set)])));
  }
  const float gradient = total_of(team, gradients), product = total_of(team, products);
  if (grad_weights_buffer && team.lane == 0)
    put(START(grad_weights) + set, product, norm.accumulate);
  if (grad_bias_buffer && team.lane == 0) put(START(grad_bias) + set, gradient, norm.accumulate);
  if (!grad_input_buffer) return;
  FOR_VALUES(norm, team) {
    const float inner = gradient_of(norm, START(grad_output), OPTIONAL(output), AT(norm, set));
    float g = inner * (norm.by_set ? 1 : weight_at(OPTIONAL(weights), i));
    if (norm.training) {
      g -= (gradient + normalised(by, load(&START(input)[AT(norm, set)])) * product) /
           (norm.outer * norm.inner);
    }
    put(START(grad_input) + AT(norm, set),
        g * by.scale * (norm.by_set ? weight_at(OPTIONAL(weights), set) : 1), norm.accumulate);
    if (grad_residual_buffer) put(START(grad_residual) + AT(norm, set), inner, norm.accumulate);
  }
}

kernel void keep_statistics(uint first_group, const Norm norm, IN(input), OUT_AS(float, kept)) {
  local float room[256];
  const Team team = team_of(norm, room);
  const uint set = item_index(first_group) / team.lanes;
  if (set >= norm.sets) return;
  const Statistics by = statistics_of(norm, team, set, START(input), 0, 0);
  if (team.lane == 0) ((global Statistics*)START(kept))[set] = by;
}

// For weights that go with the inner index: a group to each. `kept` may be null.
kernel void inner_gradients(uint first_group, const Norm norm, IN_AS(float, kept),
                            IN_AS(Wide, mean), IN_AS(Wide, spread), IN(grad_output), IN(input),
                            OUT_AS(Wide, grad_weights), OUT_AS(Wide, grad_bias)) {
  local float room[2][256];
  const int item = get_local_id(0), items = get_local_size(0);
  const int i = first_group + get_group_id(0);
  LongSum products = {0}, gradients = {0};
  for (uint set = item; set < norm.sets; set += items) {
    const Statistics by = kept_buffer ? ((global const Statistics*)START(kept))[set]
                                      : statistics_of(norm, ALONE, set, START(input),
                                                      OPTIONAL(mean), OPTIONAL(spread));
    const int at = set * norm.inner + i;
    add_term(&products, load(START(grad_output) + at) * normalised(by, load(START(input) + at)));
    add_term(&gradients, load(START(grad_output) + at));
  }
  const float weight = sum_over_lanes(room[0], value_of(products), item, items, 1);
  const float bias = sum_over_lanes(room[1], value_of(gradients), item, items, 1);
  if (item != 0) return;
  if (grad_weights_buffer) put(START(grad_weights) + i, weight, norm.accumulate);
  if (grad_bias_buffer) put(START(grad_bias) + i, bias, norm.accumulate);
}
