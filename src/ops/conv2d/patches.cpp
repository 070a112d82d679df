// Convolution on the matrix core: each direction is a product with a view of input patches. Views
// have no bounds, so an input that needs padding is padded in scratch first.
#include <algorithm>
#include <numeric>

#include "cores/copy.hpp"
#include "cores/gemm/product.hpp"
#include "ops/conv2d/bounded.hpp"
#include "ops/conv2d/merged_groups.hpp"
#include "ops/conv2d/phases.hpp"
#include "ops/conv2d/stacked_rows.hpp"

namespace kernpick::detail {
namespace {

// For each group: channels and taps, in a filter's order, by (image, output pixel).
View patches(const Pass& pass, const Source& input) {
  const auto& [groups, channels, out_channels, y, x] = pass.geometry;
  return {input.at(-y.padding, -x.padding),
          input.in_filter_order({channels, input.channel_stride()},
                                {y.filter, y.dilation * input.row_stride()},
                                {x.filter, x.dilation * input.pixel_stride()}),
          {batch_level(pass.batch, input.image_stride()),
           {y.output, y.stride * input.row_stride()},
           {x.output, x.stride * input.pixel_stride()}},
          channels * input.channel_stride()};
}

// The main loops store along the rows of a result, so those should run the way that memory does.
Product along_memory(const Pass& pass, const Product& channels_by_pixels) {
  return pass.layout == Layout::nhwc ? channels_by_pixels.transposed() : channels_by_pixels;
}

// The product of the forward or the weights' direction.
Product patch_product(const Pass& pass, const Source& input) {
  const Geometry& geometry = pass.geometry;
  const Index depth = geometry.channels * geometry.taps();
  const View weights = View::dense(pass.weights, geometry.out_channels, depth, depth);
  const View output = pass.outputs().channels_by_pixels(geometry.groups);
  if (pass.direction == Direction::forward) {
    return along_memory(pass, {geometry.groups, weights, patches(pass, input), output,
                               pass.epilogue(geometry.out_channels)});
  }
  return {geometry.groups,
          output,
          patches(pass, input).transposed(),
          weights,
          {.accumulate = pass.accumulate},
          pass.bias};
}

// Where the products put the input: as it is, or with each phase of its columns apart.
struct Columns {
  Images images;
  Index step, per_phase;

  static Columns in_place(const Pass& pass) {
    const Images inputs = pass.inputs();
    return {inputs, pass.geometry.x.stride * inputs.pixel_stride(), inputs.pixel_stride()};
  }
};

Product phase_product(const Pass& pass, const Source& output, const Columns& columns,
                      const Phase& down, const Phase& across) {
  const auto& [groups, channels, out_channels, y, x] = pass.geometry;
  const Images filters = pass.filters();
  const Images& input = columns.images;
  const View weights{
      pass.weights +
          (down.first_tap * filters.row_stride() + across.first_tap * filters.pixel_stride()),
      {Level{channels, filters.channel_stride()}},
      filters.in_filter_order({out_channels, filters.image_stride()},
                              {down.taps, down.tap_step * filters.row_stride()},
                              {across.taps, across.tap_step * filters.pixel_stride()}),
      out_channels * filters.image_stride()};
  const View gradients{
      output.at(down.first_output, across.first_output),
      output.in_filter_order({out_channels, output.channel_stride()},
                             {down.taps, -down.output_step * output.row_stride()},
                             {across.taps, -across.output_step * output.pixel_stride()}),
      {batch_level(pass.batch, output.image_stride()),
       {down.pixels, output.row_stride()},
       {across.pixels, output.pixel_stride()}},
      out_channels * output.channel_stride()};
  const View result{
      input.base + (down.first_pixel * input.row_stride() + across.first_pixel * columns.per_phase),
      {Level{channels, input.channel_stride()}},
      {batch_level(pass.batch, input.image_stride()),
       {down.pixels, y.stride * input.row_stride()},
       {across.pixels, columns.step}},
      channels * input.channel_stride()};
  return along_memory(pass, {groups, weights, gradients, result, pass.epilogue(channels)});
}

void multiply_by_weights(Plan& plan, const Pass& pass, Product product, const MainLoop& loop) {
  const Plan::Scope scope{plan};
  // The batch must not decide this, since the copy needs another program.
  const bool has_room = volume({product.count, round_up(product.m(), 4), product.k()}) <=
                        plan.target().scratch_limit / float_bytes / 2;
  if (pass.layout == Layout::nchw && loop.prefers_gathered_a && has_room &&
      !product.a.transposed().has_vectors()) {
    product.a = gather(plan, product.a.transposed(), product.count, pass.type(), 4).transposed();
  }
  loop.multiply(plan, product);
}

// One product for each stride phase, so that no zeros are multiplied.
void multiply_phases(Plan& plan, const Pass& pass, const Columns& input, const MainLoop& loop) {
  const std::vector<Phase> rows = phases_of(pass.geometry.y);
  const std::vector<Phase> columns = phases_of(pass.geometry.x);
  const Source output = covering(plan, pass.outputs(), output_under(rows), output_under(columns));
  for (const Phase& down : rows) {
    for (const Phase& across : columns) {
      multiply_by_weights(plan, pass, phase_product(pass, output, input, down, across), loop);
    }
  }
}

// A GPU writes every other float so slowly that a further pass over the input costs less.
void multiply_phases_apart(Plan& plan, const Pass& pass, const MainLoop& loop) {
  const Extent& x = pass.geometry.x;
  const Index rows = pass.inputs().planes().count * pass.geometry.y.input;
  const Index row_stride = ceil_div(x.input, x.stride);
  Columns apart{pass.inputs(), 1, rows * row_stride};
  apart.images.base = plan.allocate(volume({x.stride, rows, row_stride}));
  apart.images.size.width = row_stride;
  Pass afresh = pass;
  afresh.accumulate = false;
  multiply_phases(plan, afresh, apart, loop);
  copy(plan,
       {apart.images.base,
        {Level{rows, row_stride}},
        {{row_stride, 1}, {x.stride, apart.per_phase}}},
       x.input, pass.input, pass.accumulate);
}

void add_backward(Plan& plan, const Pass& pass, const MainLoop& loop) {
  const bool is_bounded = suits_bounded_patches(pass, loop);
  if (!reaches_every_pixel(pass.geometry)) {
    plan.require(support_program(plan.device(), {pass.input.type}));
    if (!pass.accumulate) clear(plan, pass.input, pass.inputs().elements());
  } else if (pass.geometry.x.stride > 1 && pass.layout == Layout::nchw && !plan.device().is_cpu &&
             !is_bounded) {
    return multiply_phases_apart(plan, pass, loop);
  }
  if (is_bounded) return multiply_bounded_patches(plan, pass, loop);
  multiply_phases(plan, pass, Columns::in_place(pass), loop);
}

void add_with_merged_groups(Plan& plan, const Pass& pass, const MainLoop& loop) {
  in_merged_groups(plan, pass,
                   [&](Plan& inner, const Pass& merged) { multiply_patches(inner, merged, loop); });
}

// The same as typical_product, the way round that a block loop takes it.
Product product_in_blocks(Pass pass) {
  pass.layout = Layout::nhwc;
  const Product product = typical_product(pass);
  return multiplies_weights_transposed(pass) ? product.transposed() : product;
}

// For a small layer, the launches that runs need can cost more than half-empty blocks.
CandidateFor<Pass> with_single_taps(CandidateFor<Pass> candidate) {
  candidate.parameters += "-single-taps";
  candidate.add_steps = [usual = candidate.add_steps](Plan& plan, Pass pass) {
    pass.allows_runs = false;
    usual(plan, pass);
  };
  return candidate;
}

// For a small layer, so can the launch that gathers the weights.
void add_with_weights_in_place(MainLoops& loops, const Pass& pass, const Target& target) {
  constexpr double multiply_adds_in_a_launch = 5e5;  // to a core
  if (pass.direction == Direction::backprop_weights || pass.layout != Layout::nchw ||
      target.device.is_cpu)
    return;
  const bool is_small =
      pass.multiply_adds() < multiply_adds_in_a_launch * static_cast<double>(target.device.cores);
  std::vector<MainLoop> variations;
  for (MainLoop& loop : loops.list) {
    if (!loop.standard || !loop.prefers_gathered_a) continue;
    MainLoop& in_place = variations.emplace_back(loop);
    in_place.name += "-in-place";
    in_place.prefers_gathered_a = false;
    (is_small ? loop : in_place).standard = false;
  }
  loops.list.insert(loops.list.end(), variations.begin(), variations.end());
}

CandidateList<Pass> plain_matrix_candidates(const Pass& pass, const Target& target,
                                            const MainLoopFamily& family) {
  const MainLoops loops = family.list(typical_product(flattened(pass)), target);
  if (!loops.list.empty() && (!is_pointwise_in_nhwc(pass) || pass.geometry.groups > 1))
    return {.declined = "takes only ungrouped 1x1 filters with a stride of 1, in NHWC"};
  return candidates_on<Pass>(loops, [](Plan& plan, const Pass& each, const MainLoop& loop) {
    multiply_patches(plan, flattened(each), loop);
  });
}

bool is_outclassed(const Pass& pass, const Target& target) {
  if (has_tiny_groups(pass.geometry) && target.allows("direct") &&
      !direct_candidates(pass, target).list.empty())
    return true;
  // Even planning a product for each would take long.
  return has_many_phases(pass) && target.allows("col2im") &&
         !col2im_candidates(pass, target).list.empty();
}

}  // namespace

void multiply_patches(Plan& plan, const Pass& pass, const MainLoop& loop) {
  if (pass.direction == Direction::backward) return add_backward(plan, pass, loop);
  if (loop.multiply_blocks && has_rows_to_stack(pass)) {
    return in_stacked_rows(plan, pass, [&](Plan& inner, const Pass& stacked) {
      multiply_bounded_patches(inner, stacked, loop);
    });
  }
  if (suits_bounded_patches(pass, loop)) return multiply_bounded_patches(plan, pass, loop);
  const auto range = [](const Extent& axis) {
    return Range{-axis.padding, axis.span() - axis.padding};
  };
  const Product product = patch_product(
      pass, covering(plan, pass.inputs(), range(pass.geometry.y), range(pass.geometry.x)));
  if (pass.direction == Direction::forward) return multiply_by_weights(plan, pass, product, loop);
  loop.multiply(plan, product);
}

Product typical_product(const Pass& pass) {
  if (pass.direction != Direction::backward) return patch_product(pass, {pass.inputs()});
  const auto first_phase = [](Extent axis) {
    axis.padding = 0;
    return phases_of(axis).front();
  };
  return phase_product(pass, {pass.outputs()}, Columns::in_place(pass),
                       first_phase(pass.geometry.y), first_phase(pass.geometry.x));
}

CandidateList<Pass> patch_candidates(const Pass& pass, const Target& target,
                                     const MainLoopFamily& family) {
  const Geometry& geometry = pass.geometry;
  if (family.name == "clblast" && geometry.groups > 1) return {.declined = "takes no groups"};
  if (pass.direction == Direction::backward && pass.bias && !reaches_every_pixel(geometry))
    return {.declined = "some outputs meet no tap, and it cannot add their bias"};
  if (family.patches == Patching::pointwise) return plain_matrix_candidates(pass, target, family);
  MainLoops loops = family.list(typical_product(pass), target);
  const bool takes_blocks = !loops.list.empty() && loops.list.front().multiply_blocks;
  const bool merges = takes_blocks && has_groups_to_merge(pass);
  if (takes_blocks)
    loops = family.list(product_in_blocks(merges ? with_merged_groups(pass) : pass), target);
  add_with_weights_in_place(loops, pass, target);
  CandidateList<Pass> found =
      candidates_on<Pass>(loops, merges ? add_with_merged_groups : multiply_patches);
  if (takes_blocks && may_do_without_runs(merges ? with_merged_groups(pass) : pass))
    found.list.push_back(with_single_taps(found.list.front()));
  if (is_outclassed(pass, target)) {
    for (CandidateFor<Pass>& candidate : found.list) candidate.standard = false;
  }
  return found;
}

}  // namespace kernpick::detail
