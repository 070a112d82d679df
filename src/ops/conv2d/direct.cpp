#include "ops/conv2d/direct.hpp"

#include <algorithm>
#include <iterator>

#include "cores/reduce.hpp"

namespace kernpick::detail {
namespace {

Index biases(const Pass& pass) { return pass.geometry.groups * pass.geometry.out_channels; }

Pass transposed(Pass pass) {
  std::swap(pass.geometry.y, pass.geometry.x);
  return pass;
}

}  // namespace

CandidateList<Pass> direct_candidates(const Pass& pass, const Target& target) {
  if (!target.device.is_cpu) return as_row_or_column(pass, target.device, strips_candidates);
  CandidateList<Pass> candidates = flat_candidates(pass, target.device);
  std::ranges::copy(planes_candidates(pass), std::back_inserter(candidates.list));
  return candidates;
}

Index tap_rows(const Pass& pass, Index reach) {
  const Extent& y = pass.geometry.y;
  const Index rows = equal_piece(y.filter, reach / y.dilation + 1);
  return std::min(round_up(rows, pass.direction == Direction::backward ? y.stride : 1), y.filter);
}

bool is_one_row(const Geometry& geometry) {
  const Extent& y = geometry.y;
  return y.input == 1 && y.filter == 1 && y.output == 1 && geometry.x.filter > 1;
}

CandidateList<Pass> as_row_or_column(const Pass& pass, const Device& device,
                                     CandidateList<Pass> (*list)(const Pass&, const Device&)) {
  CandidateList<Pass> given = list(pass, device);
  if (!is_one_row(pass.geometry)) return given;
  CandidateList<Pass> all = list(transposed(pass), device);
  for (CandidateFor<Pass>& candidate : all.list) {
    candidate.parameters += 't';
    candidate.add_steps = [inner = candidate.add_steps](Plan& plan, const Pass& each) {
      inner(plan, transposed(each));
    };
  }
  all.list.insert(all.list.end(), given.list.begin(), given.list.end());
  return all;
}

Index room_for_splits(const Plan& plan, const Pass& pass) {
  return plan.room_for(pass.geometry.weights() + biases(pass));
}

void in_splits(Plan& plan, const Pass& pass, Index splits,
               const std::function<void(Address, Address, bool)>& launch) {
  plan.require(support_program(plan.device()));  // another batch may have more splits
  if (splits == 1) return launch(pass.weights, pass.bias, pass.accumulate);

  const Index weights = pass.geometry.weights();
  const Address sums = plan.allocate(splits * (weights + biases(pass)));
  const Address bias_sums = pass.bias ? sums + splits * weights : Address{};
  launch(sums, bias_sums, false);
  sum_splits(plan, sums, splits, Destination::vector(pass.weights, weights, pass.accumulate));
  if (!pass.bias) return;
  sum_splits(plan, bias_sums, splits,
             Destination::vector(pass.bias, biases(pass), pass.accumulate));
}

}  // namespace kernpick::detail
