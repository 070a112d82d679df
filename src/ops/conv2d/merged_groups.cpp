#include "ops/conv2d/merged_groups.hpp"

namespace kernpick::detail {
namespace {

// As many as fit in a block, and divide their number.
Index groups_in_one(const Geometry& geometry) {
  Index count =
      std::max<Index>(block_lines / std::max(geometry.channels, geometry.out_channels), 1);
  while (geometry.groups % count != 0) --count;
  return count;
}

// The pass's own weights among the merged ones, with a row for each tap of each filter.
View diagonal_of(const Pass& pass, const Pass& merged) {
  const Index count = groups_in_one(pass.geometry), row = merged.geometry.channels;
  const Index rows = pass.geometry.out_channels * pass.geometry.taps();
  return {merged.weights,
          {{merged.geometry.groups, count * rows * row},
           {count, rows * row + pass.geometry.channels},
           {rows, row}},
          {Level{pass.geometry.channels, 1}}};
}

}  // namespace

bool has_groups_to_merge(const Pass& pass) {
  return pass.layout == Layout::nhwc && groups_in_one(pass.geometry) > 1;
}

Pass with_merged_groups(Pass pass) {
  const Index count = groups_in_one(pass.geometry);
  pass.geometry.groups /= count;
  pass.geometry.channels *= count;
  pass.geometry.out_channels *= count;
  return pass;
}

void in_merged_groups(Plan& plan, const Pass& pass, const AddSteps<Pass>& add_steps) {
  Pass merged = with_merged_groups(pass);
  const Index weights = int32(merged.geometry.weights());
  if (pass.direction != Direction::backprop_weights) {
    merged.weights = plan.allocate(weights, pass.type());
    clear(plan, merged.weights, weights);
    sum_splits(plan, pass.weights, 1, {diagonal_of(pass, merged)});
    return add_steps(plan, merged);
  }
  merged.weights = plan.allocate(weights);
  merged.bias = {};
  merged.accumulate = false;
  add_steps(plan, merged);
  copy(plan, diagonal_of(pass, merged), pass.geometry.channels, pass.weights, pass.accumulate);
  if (pass.bias) add_bias_gradient(plan, pass.outputs(), pass.bias, pass.accumulate);
}

}  // namespace kernpick::detail
