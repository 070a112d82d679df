#include "ops/conv2d/stacked_rows.hpp"

namespace kernpick::detail::shared {
#include "conv/stack.h"
}

namespace kernpick::detail {
namespace {

Index stacked_channels(const Pass& pass) { return pass.geometry.y.filter * pass.geometry.channels; }

Index stack_size(const Pass& pass) {
  return round_up(stacked_channels(pass), piece_of(pass.type()));
}

// With a row of stacks for each of y's outputs, which spans all of x's taps.
Address stack(Plan& plan, const Pass& pass, const Images& images, const Extent& y,
              const Extent& x) {
  constexpr Index rows_per_item = 4;
  const DataType type = pass.type();
  const Index pieces = stack_size(pass) / piece_of(type);
  const Index row_groups = ceil_div(y.output, rows_per_item);
  const Index elements = volume({images.count, y.output, x.span(), stack_size(pass)});
  const Address stacks = plan.allocate(elements, type);
  int32(elements);  // the kernels index them in 32 bits
  const shared::Stacking job{.items = images.count * row_groups * x.span() * pieces,
                             .height = y.input,
                             .width = x.input,
                             .top = -y.padding,
                             .left = -x.padding,
                             .stride = y.stride,
                             .dilation = y.dilation,
                             .stacked = stacked_channels(pass),
                             .rows = y.output,
                             .channels = divisor(images.channels),
                             .pieces = divisor(pieces),
                             .columns = divisor(x.span()),
                             .row_groups = divisor(row_groups)};
  const Program program{"conv/stack.cl", {{"ROWS", rows_per_item}, {"PIECE", piece_of(type)}}};
  plan.launch(program.storing({type}), "stack",
              Grid::covering(job.items, small_group(plan.device())), job, images.base, stacks);
  return stacks;
}

}  // namespace

bool has_rows_to_stack(const Pass& pass) {
  const Geometry& geometry = pass.geometry;
  return pass.direction != Direction::backward && pass.layout == Layout::nhwc &&
         geometry.groups == 1 && geometry.taps() > 1 &&
         geometry.channels < 2 * piece_of(pass.type()) &&
         geometry.channels % piece_of(pass.type()) != 0 &&
         2 * stacked_channels(pass) >= stack_size(pass);
}

void in_stacked_rows(Plan& plan, const Pass& pass, const AddSteps<Pass>& add_steps) {
  const auto& [groups, channels, out_channels, y, x] = pass.geometry;
  Pass stacked = pass;
  stacked.input = stack(plan, pass, pass.inputs(), y, x);
  stacked.geometry.channels = stack_size(pass);
  stacked.geometry.y = {y.output, 1, y.output};
  stacked.geometry.x.input = x.span();
  stacked.geometry.x.padding = 0;
  if (pass.direction == Direction::forward) {
    stacked.weights = stack(plan, pass, pass.filters(), {y.filter, y.filter}, {x.filter, x.filter});
    return add_steps(plan, stacked);
  }
  stacked.weights = plan.allocate(stacked.geometry.weights());
  stacked.bias = {};
  stacked.accumulate = false;
  add_steps(plan, stacked);
  const Images sums = stacked.filters();
  copy(plan,
       {sums.base,
        {{out_channels, sums.image_stride()}, {y.filter, channels}},
        {{x.filter, sums.pixel_stride()}, {channels, 1}}},
       x.filter * channels, pass.weights, pass.accumulate);
  if (pass.bias) add_bias_gradient(plan, pass.outputs(), pass.bias, pass.accumulate);
}

}  // namespace kernpick::detail
