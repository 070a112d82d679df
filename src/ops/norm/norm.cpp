#include "ops/norm/norm.hpp"

#include <algorithm>
#include <bit>

#include "cores/map.hpp"
#include "cores/reduce.hpp"
#include "ops/rules.hpp"

namespace kernpick::detail::shared {
#include "reference/norm.h"
}

namespace kernpick::detail {

std::vector<Tensor> norm_tensors(const Norm& job, Precision /*precision*/) {
  const Shape shape{job.outer, job.sets, job.inner}, weights{job.weights()};
  const double gain = normalising_gain(job.values_in_a_set(), job.epsilon);
  const Values with_large_mean{.mean = 8};
  // Normalised values have an rms of 1, or up to twice that in inference.
  const Tolerance of_sums = sum_tolerance(shape.count() / job.weights(), Precision::float32,
                                          DataType::float32, 2 * steepest_slope(job.activation));
  if (job.direction == Direction::backprop_weights && !job.has_weight_gradients())
    refuse(".grad_weights and .grad_bias are null, and one at least is needed");

  require_fusable(job.activation, job.direction);

  using Use = Tensor::Use;
  const double slope = steepest_slope(job.activation);
  const bool is_fused = job.activation.kind != Activation::Kind::none;
  std::vector<Tensor> all{
      reads("input", shape, with_large_mean),
      reads("grad_output", shape),
      job.is_forward() ? writes("output", shape, roundings(16 * gain * slope)).or_in_place()
                       : reads("output", shape, outputs_of(job.activation)).only_if(is_fused),
      writes("grad_input", shape, roundings(16 * gain * gain * slope)).or_in_place(),
      reads("residual", shape).only_if(job.has_residual, Use::forbidden),
      writes("grad_residual", shape, roundings(16 * slope))
          .or_in_place()
          .only_if(job.has_residual && job.gives("grad_residual"), Use::forbidden)};
  const auto add_float32 = [&](Tensor tensor) {
    all.push_back(std::move(tensor).of_type(DataType::float32));
  };
  for (const char* name : {"weights", "bias"})
    add_float32(reads(name, weights).only_if(job.gives(name)));
  for (const char* name : {"grad_weights", "grad_bias"})
    add_float32(writes(name, weights, of_sums).only_if(job.gives(name)));

  const Use saved = !job.saves_statistics ? Use::forbidden
                    : !job.training       ? Use::ignored
                    : job.is_forward()    ? Use::written
                                          : Use::read;
  add_float32(
      {"saved_mean", saved, {job.sets}, roundings(16), {-0.25, 0.25, with_large_mean.mean}});
  add_float32({"saved_inverse_std", saved, {job.sets}, roundings(16 * gain), {1, 2}});
  if (!job.is_batch_norm) return all;

  const bool is_updated =
      job.is_forward() && (job.gives("running_mean") || job.gives("running_variance"));
  const Use use = !job.training ? Use::read : is_updated ? Use::updated : Use::ignored;
  add_float32({"running_mean", use, weights, roundings(16), with_large_mean});
  add_float32({"running_variance", use, weights, roundings(16), {0.25, 1}});
  return all;
}

void add_norm_reference(Plan& plan, const Norm& job) {
  const bool is_cpu = plan.device().is_cpu;
  const Program program =
      Program{"reference/norm.cl", {{"GROUPS_SHARE", !is_cpu}}}.storing({job.type});
  const Index group = is_cpu ? 1 : small_group(plan.device());
  const Index lanes = job.values_in_a_set() > 16 * group ? group : 1;
  const shared::Norm norm{.outer = job.outer,
                          .sets = job.sets,
                          .inner = job.inner,
                          .by_set = job.is_batch_norm,
                          .is_centred = job.is_centred,
                          .epsilon = job.epsilon,
                          .momentum = job.momentum,
                          .training = job.training,
                          .accumulate = job.accumulate,
                          .activation = packed(job.activation),
                          .lanes = lanes,
                          .inner_lanes = std::bit_floor<std::uint64_t>(std::min(job.inner, lanes))};
  const auto for_each_set = [&](const char* kernel, auto... tensors) {
    constexpr Index passes = 5;
    plan.launch_in_pieces(program, kernel, Grid::covering(job.sets * lanes, group),
                          passes * job.values_in_a_set() * group / lanes, norm, tensors...);
  };
  const Address mean = job.given_mean(), spread = job.given_spread();
  if (job.is_forward()) {
    return for_each_set("forward", job["input"], job["weights"], job["bias"],
                        job.if_batch_norm("residual"), job.if_batch_norm("running_mean"),
                        job.if_batch_norm("running_variance"), job["saved_mean"],
                        job["saved_inverse_std"], job["output"]);
  }
  if (!job.is_batch_norm && job.has_weight_gradients()) {
    constexpr Index floats_of_statistics = sizeof(shared::Statistics) / float_bytes;
    Address kept;
    if (!mean && plan.room_for(floats_of_statistics) >= job.sets) {
      kept = plan.allocate(floats_of_statistics * job.sets);
      for_each_set("keep_statistics", job["input"], kept);
    }
    plan.launch_in_pieces(program, "inner_gradients", {job.inner, group},
                          job.sets * (kept || mean ? 2 : 3 * job.inner), norm, kept, mean, spread,
                          job["grad_output"], job["input"], job["grad_weights"], job["grad_bias"]);
  }
  if (!job.is_batch_norm && !job["grad_input"]) return;
  for_each_set("backward", job["grad_output"], job["output"], job["input"], job["weights"], mean,
               spread, job["grad_input"], job.if_batch_norm("grad_residual"),
               job.if_batch_norm("grad_weights"), job.if_batch_norm("grad_bias"));
}

}  // namespace kernpick::detail
