#include <kernpick/ops/layer_norm.hpp>

#include <algorithm>

#include "cores/reduce.hpp"
#include "cores/rows.hpp"
#include "ops/definition.hpp"
#include "ops/norm/norm.hpp"

namespace kernpick {
namespace detail {
namespace {

// Each team leaves sums of its own for the weights, so there are only enough to fill the device.
Index teams_for_weights(const Plan& plan, const Norm& job, Index lanes, Index items_per_unit) {
  const Index to_fill = plan.device().cores * items_per_unit / lanes;
  return std::max(std::min({to_fill, job.sets, plan.room_for(2 * job.inner)}),
                  ceil_div(job.sets, longest_sum));
}

void add_steps(Plan& plan, const Norm& job, const Teams& teams, Index items_per_unit,
               bool in_registers) {
  const Index size = job.inner;
  const bool accumulate = job.accumulate;
  const auto program = [&](const char* file) {
    return Program{file, {{"SAVED", static_cast<bool>(job.given_mean())}}}.storing({job.type});
  };
  if (job.is_forward()) {
    return teams.launch(plan, program("norm/layer_norm.cl"), "forward", job.sets, size, job.epsilon,
                        int32(accumulate), job["input"], job["weights"], job["bias"],
                        job["saved_mean"], job["saved_inverse_std"], job["output"]);
  }
  const Index count = job.has_weight_gradients()
                          ? teams_for_weights(plan, job, teams.lanes, items_per_unit)
                          : job.sets;
  const Address partial_sums =
      job.has_weight_gradients() ? plan.allocate(count * 2 * size) : Address{};
  teams.launch(
      plan,
      program(in_registers && size <= teams.lanes * Teams::chunk ? "norm/layer_norm_short.cl"
                                                                 : "norm/layer_norm.cl"),
      "backward", count, size, int32(job.sets), job.epsilon, int32(accumulate), job["grad_output"],
      job["input"], job["weights"], job.given_mean(), job.given_spread(), job["grad_input"],
      partial_sums);
  if (!partial_sums) return;
  for (const auto& [sums, result] :
       {std::pair{partial_sums, job["grad_weights"]}, {partial_sums + size, job["grad_bias"]}}) {
    if (!result) continue;
    sum_rows(plan, View::dense(sums, count, size, 2 * size).transposed(),
             Destination::vector(result, size, accumulate));
  }
}

// How many work-items fill a compute unit depends on the driver's use of registers, so that is
// raced too.
CandidateList<Norm> rows_candidates(const Norm& tuned, const Target& target) {
  const bool races_fill = !tuned.is_forward() && !target.device.is_cpu;
  // Two rows and the sums need many registers.
  const bool in_registers = target.device.registers == RegisterBudget::large;
  CandidateList<Norm> candidates;
  for (const Index items : races_fill ? std::vector<Index>{384, 256, 512} : std::vector<Index>{4}) {
    add_team_candidates(candidates, target.device, tuned.inner, tuned.type,
                        races_fill ? fmt::format("-{}", items) : "",
                        [=](Plan& plan, const Norm& job, const Teams& teams) {
                          add_steps(plan, job, teams, items, in_registers);
                        });
  }
  return candidates;
}

std::vector<Family<Norm>> families(Direction /*direction*/) {
  return {{"rows", rows_candidates}, {reference_name, always<Norm, add_norm_reference>}};
}

Norm norm_of(const Job<LayerNorm>& job) {
  require_positive("epsilon", job.op.epsilon);
  return {job, 1, job.batch, job.op.size, false, job.op.epsilon, 0, job.op.saves_statistics};
}

Fields fields_of(LayerNorm& op) {
  return {required("batch", &op.batch),
          required("size", &op.size),
          {"epsilon", &op.epsilon},
          {"type", &op.type},
          {"saves_statistics", &op.saves_statistics}};
}

Definition<LayerNorm, Norm> definition() {
  using F = LayerNorm::ForwardArgs;
  using B = LayerNorm::BackwardArgs;
  using W = LayerNorm::BackpropWeightsArgs;
  return {
      .name = "layer_norm",
      .fields = fields_of,
      .forward = batched<F>({.tensors = {{"input", &F::input},
                                         {"weights", &F::weights},
                                         {"bias", &F::bias},
                                         {"output", &F::output},
                                         {"saved_mean", &F::saved_mean},
                                         {"saved_inverse_std", &F::saved_inverse_std}}}),
      .backward = batched<B>({.tensors = {{"grad_output", &B::grad_output},
                                          {"input", &B::input},
                                          {"weights", &B::weights},
                                          {"grad_input", &B::grad_input},
                                          {"grad_weights", &B::grad_weights},
                                          {"grad_bias", &B::grad_bias},
                                          {"saved_mean", &B::saved_mean},
                                          {"saved_inverse_std", &B::saved_inverse_std}}}),
      .backprop_weights = batched<W>({.tensors = {{"input", &W::input},
                                                  {"grad_output", &W::grad_output},
                                                  {"grad_weights", &W::grad_weights},
                                                  {"grad_bias", &W::grad_bias},
                                                  {"saved_mean", &W::saved_mean},
                                                  {"saved_inverse_std", &W::saved_inverse_std}}}),
      .convert = norm_of,
      .tensors = norm_tensors,
      .flops = norm_flops,
      .families = families,
      .examples = {"batch=37 size=132"}};
}

}  // namespace
}  // namespace detail

const detail::Signature& LayerNorm::signature() {
  static const auto* const made = detail::define(detail::definition());
  return *made;
}

std::size_t LayerNorm::input_bytes() const { return detail::tensor_bytes(*this, "input"); }
std::size_t LayerNorm::weights_bytes() const { return detail::tensor_bytes(*this, "weights"); }
std::size_t LayerNorm::bias_bytes() const { return detail::tensor_bytes(*this, "bias"); }
std::size_t LayerNorm::output_bytes() const { return detail::tensor_bytes(*this, "output"); }

std::ostream& operator<<(std::ostream& out, const LayerNorm& op) { return detail::print(out, op); }

}  // namespace kernpick
