// Layer normalisation on each of the cores for rows.
#include <algorithm>

#include "cores/held.hpp"
#include "cores/reduce.hpp"
#include "cores/short_rows.hpp"
#include "ops/norm/norm.hpp"

namespace kernpick::detail::shared {
#include "norm/moments.h"
}

namespace kernpick::detail {
namespace {

Index size_of(const Norm& job) { return job.inner; }

Program program_for(const Norm& job, const Program& untyped) {
  return untyped.with({{"SAVED", static_cast<bool>(job.given_mean())}, {"CENTRED", job.is_centred}})
      .storing({job.type});
}

// `core` is Teams, Holders or Tiles.
template <class Core>
void add_forward(Plan& plan, const Norm& job, const Program& program, const Core& core) {
  core.launch(plan, program, "forward", job.sets, job.inner, job.epsilon, int32(job.accumulate),
              job["input"], job["weights"], job["bias"], job["saved_mean"],
              job["saved_inverse_std"], job["output"]);
}

// Rows of partial sums, for those of the weights' and the bias's gradients that are wanted.
struct PartialSums {
  Index rows;
  Address of_weights, of_bias;

  void add_up(Plan& plan, const Norm& job) const {
    for (const auto& [sums, result] :
         {std::pair{of_weights, job["grad_weights"]}, {of_bias, job["grad_bias"]}}) {
      if (result)
        sum_copies(plan, sums, rows, Destination::vector(result, job.inner, job.accumulate));
    }
  }
};

PartialSums allocate_sums(Plan& plan, const Norm& job, Index rows) {
  const auto if_wanted = [&](const char* gradient) {
    return job[gradient] ? plan.allocate(rows * job.inner) : Address{};
  };
  return {rows, if_wanted("grad_weights"), if_wanted("grad_bias")};
}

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
  const Program program = program_for(job, untyped);
  if (job.is_forward()) return add_forward(plan, job, program, core);

  const Index count =
      job.has_weight_gradients() ? teams_for_weights(plan, job, lanes, items_per_unit) : job.sets;
  const Address partial_sums =
      job.has_weight_gradients() ? plan.allocate(count * 2 * size) : Address{};
  core.launch(plan, program, "backward", count, size, int32(job.sets), job.epsilon,
              int32(job.accumulate), job["grad_output"], job["input"], job["weights"],
              job.given_mean(), job.given_spread(), job["grad_input"], partial_sums);
  if (partial_sums) PartialSums{count, partial_sums, partial_sums + count * size}.add_up(plan, job);
}

// How many work-items fill a compute unit depends on the driver's use of registers, so that is
// raced too. Each has its suffix of a candidate's name.
std::vector<std::pair<Index, std::string>> fills_for(const Norm& tuned, const Device& device) {
  if (tuned.is_forward() || device.is_cpu) return {{4, ""}};
  return {{384, "-384"}, {256, "-256"}, {512, "-512"}, {1024, "-1024"}};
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

void add_tiles(Plan& plan, const Norm& job, const Tiles& tiles) {
  const Program program = program_for(job, Program{"norm/layer_norm_short.cl"});
  if (job.is_forward()) return add_forward(plan, job, program, tiles);
  const Index lanes = std::max<Index>(tiles.threads / job.inner, 1);
  const Tiles fewer = tiles.adding_up(plan.device());
  const PartialSums sums = allocate_sums(plan, job, fewer.groups(job.sets, job.inner) * lanes);
  fewer.launch(plan, program, "backward", job.sets, job.inner, int32(lanes), job.epsilon,
               int32(job.accumulate), job["grad_output"], job["input"], job["weights"],
               job.given_mean(), job.given_spread(), job["grad_input"], sums.of_weights,
               sums.of_bias);
  sums.add_up(plan, job);
}

void add_stretches(Plan& plan, const Norm& job, const Teams& teams) {
  constexpr Index floats_of_moments = sizeof(shared::Moments) / float_bytes;
  const Program program =
      program_for(job, Program{"norm/layer_norm_long.cl", {{"BACKWARD", !job.is_forward()}}});
  const Index size = job.inner;
  const int accumulate = job.accumulate ? 1 : 0;
  const Address surveys =
      teams.survey(plan, floats_of_moments, program, "survey", job.sets, size, job["input"],
                   job["grad_output"], job["weights"], job.given_mean());
  const Address moments = plan.allocate(floats_of_moments * job.sets);
  teams.launch_per_row(plan, program, "merge", job.sets, size, job.epsilon, surveys,
                       job["saved_mean"], job["saved_inverse_std"], moments);
  if (job.is_forward()) {
    return teams.launch(plan, program, "forward", job.sets, size, job.epsilon, accumulate, moments,
                        job["input"], job["weights"], job["bias"], job["output"]);
  }

  plan.require(support_program(plan.device()));  // a larger batch may have partial sums
  const Index items_per_row = teams.packed(1, size).teams * teams.lanes;
  const Index count =
      job.has_weight_gradients()
          ? teams_for_weights(plan, job, items_per_row, plan.device().is_cpu ? 4 : 1024)
          : job.sets;
  const auto launch = [&](int sums_accumulate, Address of_weights, Address of_bias) {
    teams.launch(plan, program, "backward", count, size, int32(job.sets), job.epsilon, accumulate,
                 sums_accumulate, moments, job["grad_output"], job["input"], job["weights"],
                 job.given_spread(), job["grad_input"], of_weights, of_bias);
  };
  if (count == 1) return launch(accumulate, job["grad_weights"], job["grad_bias"]);
  const PartialSums sums = allocate_sums(plan, job, count);
  launch(0, sums.of_weights, sums.of_bias);
  sums.add_up(plan, job);
}

CandidateList<Norm> long_rows_candidates(const Norm& tuned, const Target& target) {
  CandidateList<Norm> candidates = in_stretches<Norm, size_of, add_stretches>(tuned, target);
  const bool spills = target.device.registers == RegisterBudget::small;
  for (CandidateFor<Norm>& candidate : candidates.list) candidate.standard = !spills;
  return candidates;
}

}  // namespace

std::vector<Family<Norm>> layer_norm_families(Direction /*direction*/) {
  return {{"held", held_candidates},
          {"short_rows", in_tiles<Norm, size_of, add_tiles>},
          {"long_rows", long_rows_candidates},
          {"rows", rows_candidates},
          {reference_name, always<Norm, add_norm_reference>}};
}

}  // namespace kernpick::detail
