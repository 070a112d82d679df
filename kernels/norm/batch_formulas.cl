// Batch normalisation has three steps: the moments of each run of a channel's values; each
// channel's statistics, and from them a linear formula; and that formula on each run. This is the
// second, for either layout. A program defines Real first.
//   KIND      of the fused activation
//   RESIDUAL  whether the layer has one
#include "lib/activation.cl"
#include "norm/batch_norm.h"
#include "norm/merged_moments.cl"

INLINE Activation activation_of(const Runs norm) {
  return (Activation){KIND, norm.alpha, norm.beta};
}

INLINE void store_formula(const Runs norm, global Wide* formula, const Moments all, float slope,
                          float gain, float offset) {
  store(formula + ORIGIN * norm.channels, all.estimate);
  store(formula + MEAN * norm.channels, all.correction);
  store(formula + SLOPE * norm.channels, slope);
  store(formula + GAIN * norm.channels, gain);
  store(formula + OFFSET * norm.channels, offset);
}

INLINE float parameter(global const Wide* parameters, uint channel, float absent) {
  return parameters ? load(parameters + channel) : absent;
}

// A team to a channel. Inference has no moments, and its teams' length is 0.
kernel GROUP_SIZE(THREADS) void forward_formulas(
    const Rows rows, const Runs norm, IN_AS(float, moments), IN_AS(Wide, weights),
    IN_AS(Wide, bias), OUT_AS(Wide, running_mean), OUT_AS(Wide, running_variance),
    OUT_AS(Wide, saved_mean), OUT_AS(Wide, saved_inverse_std), OUT_AS(Wide, formulas)) {
  TEAM_ROOM(room);
  Team team = team_of_item(rows);
  const bool writes = leads(team);
  const uint c = team.index;
  if (!norm.training) team.length = 0;
  const Moments all =
      merged(room, team, norm.cuts, (global const Moments*)START(moments) + c * norm.runs,
             norm.training ? 0 : START(running_mean) + c);
  if (!writes) return;
  const float variance = norm.training ? all.variance : load(START(running_variance) + c);
  const float deviation = sqrt(variance + norm.epsilon);
  store_formula(norm, START(formulas) + c, all, parameter(OPTIONAL(weights), c, 1) / deviation, 0,
                parameter(OPTIONAL(bias), c, 0));
  if (saved_mean_buffer) {
    store(START(saved_mean) + c, all.estimate + all.correction);
    store(START(saved_inverse_std) + c, 1 / deviation);
  }
  if (!norm.training || !running_mean_buffer) return;
  global Wide *mean = START(running_mean) + c, *spread = START(running_variance) + c;
  store(mean, (1 - norm.momentum) * load(mean) + norm.momentum * (all.estimate + all.correction));
  store(spread,
        (1 - norm.momentum) * load(spread) +
            norm.momentum * all.variance * ((float)norm.cuts.values / (norm.cuts.values - 1)));
}

// The statistics may be given. The spread is then a variance in inference, and otherwise the
// inverse of the standard deviation.
kernel GROUP_SIZE(THREADS) void backward_formulas(const Rows rows, const Runs norm,
                                                  IN_AS(float, moments), IN_AS(Wide, weights),
                                                  IN_AS(Wide, mean), IN_AS(Wide, spread),
                                                  OUT_AS(Wide, grad_weights),
                                                  OUT_AS(Wide, grad_bias), OUT_AS(Wide, formulas)) {
  TEAM_ROOM(room);
  const Team team = team_of_item(rows);
  const uint c = team.index;
  const Moments all =
      merged(room, team, norm.cuts, (global const Moments*)START(moments) + c * norm.runs,
             mean_buffer ? START(mean) + c : 0);
  if (!leads(team)) return;
  const float spread = parameter(OPTIONAL(spread), c, all.variance);
  const float scale = spread_buffer && norm.training ? spread : 1 / sqrt(spread + norm.epsilon);
  if (grad_weights_buffer) put(START(grad_weights) + c, all.covariance * scale, norm.accumulate);
  if (grad_bias_buffer) put(START(grad_bias) + c, all.gradient, norm.accumulate);
  const float gain = parameter(OPTIONAL(weights), c, 1) * scale;
  const float each = -gain / norm.cuts.values;
  store_formula(norm, START(formulas) + c, all, each * all.covariance * scale * scale, gain,
                each * all.gradient);
}
