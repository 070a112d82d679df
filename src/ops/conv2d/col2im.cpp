// The backward pass as one product, of each weight with each output pixel, and a pass that adds up
// those that meet each input pixel. It pads nothing and has no phases, so it suits few channels and
// large strides.
#include "ops/conv2d/pass.hpp"

namespace kernpick::detail::shared {
#include "conv/col2im.h"
}

namespace kernpick::detail {
namespace {

// With a large stride, each of one tap's products goes to another cache line. A CPU then keeps each
// output's products together, and adds a row of taps at a time.
bool adds_rows_of_taps(const Pass& pass, const Device& device) {
  constexpr Index floats_in_a_line = 16;
  const Extent& x = pass.geometry.x;
  return device.is_cpu && x.stride >= floats_in_a_line && x.dilation == 1 &&
         pass.filters().pixel_stride() == 1 && pass.geometry.taps() <= longest_sum;
}

Product product_of(const Pass& pass, Address products, bool by_outputs) {
  const Geometry& geometry = pass.geometry;
  const Index depth = geometry.channels * geometry.taps(),
              pixels = pass.batch * area(geometry.output());
  return {geometry.groups,
          View::dense(pass.weights, geometry.out_channels, depth, depth).transposed(),
          pass.outputs().channels_by_pixels(geometry.groups),
          by_outputs
              ? View{products, {Level{depth, 1}}, {Level{pixels, geometry.groups * depth}}, depth}
              : View::dense(products, depth, pixels, pixels)};
}

// As in a patch embedding, each pixel meets one tap of one output.
bool tiles_the_input(const Pass& pass) {
  const auto tiles = [](const Extent& axis) {
    return axis.filter == axis.stride && axis.dilation == 1 && axis.padding == 0 &&
           axis.input == axis.output * axis.stride;
  };
  return tiles(pass.geometry.y) && tiles(pass.geometry.x) && !pass.bias;
}

// There is then nothing to add up, and each patch goes straight to its place.
Product product_into_input(const Pass& pass) {
  const auto& [groups, channels, out_channels, y, x] = pass.geometry;
  const Images input = pass.inputs();
  Product product = product_of(pass, {}, false).transposed();
  product.c = {
      input.base,
      {batch_level(pass.batch, input.image_stride()),
       {y.output, y.stride * input.row_stride()},
       {x.output, x.stride * input.pixel_stride()}},
      input.in_filter_order({channels, input.channel_stride()}, {y.filter, input.row_stride()},
                            {x.filter, input.pixel_stride()}),
      channels * input.channel_stride()};
  product.epilogue = pass.epilogue(channels);
  return product;
}

shared::Spread spread_of(const Extent& axis, Index rows_per_tap, Index step) {
  return {.input = divisor(axis.input),
          .stride = divisor(axis.stride),
          .dilation = divisor(axis.dilation),
          .output = axis.output,
          .padding = axis.padding,
          .reach = (axis.filter - 1) * axis.dilation,
          .rows_per_tap = rows_per_tap,
          .step = step};
}

void add_steps(Plan& plan, const Pass& pass, const MainLoop& loop) {
  if (tiles_the_input(pass)) return loop.multiply(plan, product_into_input(pass));
  const Geometry& geometry = pass.geometry;
  const bool by_outputs = adds_rows_of_taps(pass, plan.device());
  const Index elements = product_of(pass, {}, by_outputs).destination().elements();
  const Product product = product_of(pass, plan.allocate(elements), by_outputs);
  int32(elements);  // the kernels index them in 32 bits
  loop.multiply(plan, product);

  const Images filters = pass.filters(), inputs = pass.inputs();
  const shared::Col2im job{
      .y = spread_of(geometry.y, filters.row_stride(), inputs.row_stride()),
      .x = spread_of(geometry.x, filters.pixel_stride(), inputs.pixel_stride()),
      .channels = divisor(geometry.channels),
      .groups = divisor(geometry.groups),
      .items = inputs.elements(),
      .rows_per_group = product.m(),
      .rows_per_channel = filters.channel_stride(),
      .row_length = by_outputs ? geometry.groups * product.m() : product.n(),
      .channel_step = inputs.channel_stride(),
      .image_step = inputs.image_stride(),
      .epilogue = pass.epilogue(geometry.channels).packed()};
  const Storage storage{DataType::float32, pass.input.type,
                        (pass.bias ? pass.bias : pass.input).type};
  // The CPU's kernel has one running sum for all taps.
  const Index segment = plan.device().is_cpu && geometry.taps() <= longest_sum ? 2048 : 1;
  const Index items = inputs.elements() / geometry.x.input * ceil_div(geometry.x.input, segment);
  const Program program{"conv/col2im.cl", {{"SEGMENT", segment}, {"BY_OUTPUTS", by_outputs}}};
  plan.launch(program.storing(storage), "col2im",
              Grid::covering(items, segment > 1 ? 1 : small_group(plan.device())), job,
              product.c.base, pass.bias, pass.input);
}

// Otherwise writing and reading the products costs more than padding or phases do.
bool is_promising(const Pass& pass, const Target& target) {
  const auto& [groups, channels, out_channels, y, x] = pass.geometry;
  if (has_many_phases(pass)) return true;
  if (pass.geometry.taps() > 1 && tiles_the_input(pass))
    return !runs_on_block_loops(pass.type(), target);
  if (target.device.is_cpu)
    return pass.geometry.taps() > 1 && out_channels >= 32 &&
           (out_channels >= 3 * channels || y.stride * x.stride > 4);
  return !runs_on_block_loops(pass.type(), target) && groups == 1 &&
         (channels <= 8 || y.stride * x.stride > 8);
}

// On a GPU it may also win by its two launches, where the others take two for each phase and one
// to pad. Its products pass through memory, which a launch's time allows for so many to a core.
bool saves_launches(const Pass& pass, const Target& target) {
  constexpr double products_in_a_launch = 2e4;
  const Geometry& geometry = pass.geometry;
  if (target.device.is_cpu || geometry.taps() == 1 || has_tiny_groups(geometry) ||
      runs_on_block_loops(pass.type(), target))
    return false;
  const Index launches = 2 * volume({geometry.y.stride, geometry.x.stride}) + 1;
  return pass.multiply_adds() / static_cast<double>(geometry.out_channels) <
         products_in_a_launch * static_cast<double>(volume({launches, target.device.cores}));
}

}  // namespace

CandidateList<Pass> col2im_candidates(const Pass& pass, const Target& target) {
  if (pass.direction != Direction::backward) return {.declined = "takes the backward pass"};
  if (std::max(pass.geometry.y.filter, pass.geometry.x.filter) > longest_sum)
    return {.declined = "its sums would be too long"};
  const bool by_outputs = adds_rows_of_taps(pass, target.device);
  const MainLoops loops = best_loops(
      tiles_the_input(pass) ? product_into_input(pass) : product_of(pass, {}, by_outputs), target,
      target.precision);
  CandidateList<Pass> candidates{.declined = loops.declined};
  const std::size_t standard = is_promising(pass, target)     ? 2
                               : saves_launches(pass, target) ? 1
                                                              : 0;
  for (const MainLoop& loop : loops.list) {
    if (!loop.standard) continue;
    candidates.list.push_back(
        {loop.name, candidates.list.size() < standard,
         [loop](Plan& plan, const Pass& each) { add_steps(plan, each, loop); }, loop.family});
  }
  return candidates;
}

}  // namespace kernpick::detail
