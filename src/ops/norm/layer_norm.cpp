#include <kernpick/ops/layer_norm.hpp>

#include <algorithm>

#include "cores/held.hpp"
#include "cores/reduce.hpp"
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

// `core` is Teams or Holders.
template <class Core>
void add_steps(Plan& plan, const Norm& job, const Program& untyped, const Core& core, Index lanes,
               Index items_per_unit) {
  const Index size = job.inner;
  const bool accumulate = job.accumulate;
  const Program program =
      untyped.with({{"SAVED", static_cast<bool>(job.given_mean())}}).storing({job.type});
  if (job.is_forward()) {
    return core.launch(plan, program, "forward", job.sets, size, job.epsilon, int32(accumulate),
                       job["input"], job["weights"], job["bias"], job["saved_mean"],
                       job["saved_inverse_std"], job["output"]);
  }

  const Index count =
      job.has_weight_gradients() ? teams_for_weights(plan, job, lanes, items_per_unit) : job.sets;
  const Address partial_sums =
      job.has_weight_gradients() ? plan.allocate(count * 2 * size) : Address{};
  core.launch(plan, program, "backward", count, size, int32(job.sets), job.epsilon,
              int32(accumulate), job["grad_output"], job["input"], job["weights"], job.given_mean(),
              job.given_spread(), job["grad_input"], partial_sums);
  if (!partial_sums) return;
  for (const auto& [sums, result] : {std::pair{partial_sums, job["grad_weights"]},
                                     {partial_sums + count * size, job["grad_bias"]}}) {
    if (result) sum_splits(plan, sums, count, Destination::vector(result, size, accumulate));
  }
}

// How many work-items fill a compute unit depends on the driver's use of registers, so that is
// raced too. Each has its suffix of a candidate's name.
std::vector<std::pair<Index, std::string>> fills_for(const Norm& tuned, const Device& device) {
  if (tuned.is_forward() || device.is_cpu) return {{4, ""}};
  return {{384, "-384"}, {256, "-256"}, {512, "-512"}};
}

CandidateList<Norm> held_candidates(const Norm& tuned, const Target& target) {
  // The gradients hold the weights and their two sums, and two rows of two tensors.
  const Index arrays = tuned.is_forward() ? 2 : 6;
  CandidateList<Norm> candidates{.declined = why_rows_are_not_held};
  for (std::size_t rank = 0;
       Holders holders : holders_for(target.device, tuned.inner, tuned.type, arrays)) {
    holders.is_full = holders.capacity() == tuned.inner;
    for (const auto& fill : fills_for(tuned, target.device)) {
      candidates.list.push_back(
          {holders.name() + fill.second, rank < 2, [=](Plan& plan, const Norm& job) {
             add_steps(plan, job,
                       Program{"norm/layer_norm_held.cl", {{"BACKWARD", !job.is_forward()}}},
                       holders, holders.teams.lanes, fill.first);
           }});
    }
    ++rank;
  }
  return candidates;
}

CandidateList<Norm> rows_candidates(const Norm& tuned, const Target& target) {
  const bool spills_vectors = target.device.registers == RegisterBudget::small;
  CandidateList<Norm> candidates;
  for (const auto& fill : fills_for(tuned, target.device)) {
    const auto add = [=](Plan& plan, const Norm& job, const Teams& teams) {
      add_steps(plan, job, Program{"norm/layer_norm.cl"}, teams, teams.lanes, fill.first);
    };
    add_team_candidates(candidates, target.device, tuned.inner, tuned.type, fill.second, add,
                        !spills_vectors);
  }
  return candidates;
}

std::vector<Family<Norm>> families(Direction /*direction*/) {
  return {{"held", held_candidates},
          {"rows", rows_candidates},
          {reference_name, always<Norm, add_norm_reference>}};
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
