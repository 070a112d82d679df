#include "ops/conv2d/bounded.hpp"

#include "ops/conv2d/phases.hpp"

namespace kernpick::detail {
namespace {

// A row for each group of each pixel.
Address channels_last(Plan& plan, const Images& images, Index channels) {
  if (images.is_channels_last()) {
    const Index rows = images.elements() / channels;
    return patches_of(plan, View::dense(images.base, rows, channels, channels), 1).base;
  }
  const View rows{images.base,
                  {{images.count, images.image_stride()},
                   {area(images.size), 1},
                   {images.channels / channels, channels * images.channel_stride()}},
                  {Level{channels, images.channel_stride()}}};
  return gather(plan, rows, 1, images.base.type, piece_of(images.base.type)).base;
}

// One group's channels of each pixel, and the steps between them. Where they are not adjacent, no
// whole pieces, or misaligned, this is a copy in scratch.
struct Pixels {
  Address base;
  Index channels;
  Level groups;
  Reach x, y, image;

  Pixels(Plan& plan, const Images& images, Index count_of_groups, bool holds_filters)
      : channels(images.channels / (holds_filters ? 1 : count_of_groups)) {
    const Index row = round_up(channels, piece_of(images.base.type));
    base = channels_last(plan, images, channels);
    x = Reach::of_places(images.size.width, holds_filters ? row : count_of_groups * row);
    y = Reach::of_places(images.size.height, x.size * x.step);
    image = Reach::of_places(images.count / (holds_filters ? count_of_groups : 1), y.size * y.step);
    groups = {count_of_groups, holds_filters ? image.size * image.step : row};
  }

  [[nodiscard]] Patches as(const Reach& along_x, const Reach& along_y,
                           const Reach& along_images) const {
    return {.base = base,
            .channels = channels,
            .x = along_x,
            .y = along_y,
            .image = along_images,
            .runs = groups};
  }
};

Index fetched_channels(const Pass& pass) {
  return pass.direction == Direction::backward ? pass.geometry.out_channels
                                               : pass.geometry.channels;
}

bool fills_a_quarter_of_a_block(const Pass& pass) {
  return 4 * fetched_channels(pass) >= block_depth(pass.type());
}

// Where pixels have few channels, a row of taps is fetched as one run of them, which fills the
// blocks better. The image is then padded at its sides in scratch, so it must save a third.
bool fetches_runs(const Pass& pass) {
  const Extent& x = pass.geometry.x;
  const Index channels = fetched_channels(pass);
  const Index taps =
      pass.direction == Direction::backward ? ceil_div(x.filter, x.stride) : x.filter;
  const Index chunk = block_depth(pass.type());
  return pass.allows_runs && pass.geometry.groups == 1 && x.dilation == 1 &&
         channels % piece_of(pass.type()) == 0 &&
         3 * ceil_div(taps * channels, chunk) <= 2 * taps * ceil_div(channels, chunk);
}

Patches input_patches(Plan& plan, const Pass& pass) {
  const auto& [groups, channels, out_channels, y, x] = pass.geometry;
  const Range columns = fetches_runs(pass) ? Range{-x.padding, x.span() - x.padding} : Range{};
  const Pixels input{plan, covering(plan, pass.inputs(), {}, columns), groups, false};
  Patches patches = input.as(under_filter(input.x, x), under_filter(input.y, y), input.image);
  if (fetches_runs(pass)) {
    patches.channels *= x.filter;
    patches.x = Reach::of_places(x.output, x.stride * channels);
  }
  return patches;
}

// The filters of a group as places along x.
Reach along_filters(const Pixels& filters) {
  return Reach::of_places(filters.image.size, filters.image.step);
}

void add_forward(Plan& plan, const Pass& pass, const MainLoop& loop) {
  const Geometry& geometry = pass.geometry;
  const Pixels filters{plan, pass.filters(), geometry.groups, true};
  const Index run = fetches_runs(pass) ? geometry.x.filter : 1;
  Patches weights = filters.as(along_filters(filters),
                               Reach::of_taps(geometry.taps() / run, run * filters.x.step), {});
  weights.channels *= run;
  const View output = pass.outputs().channels_by_pixels(geometry.groups).transposed();
  loop.multiply_blocks(
      plan, {BlockOperand::boxed(input_patches(plan, pass), Along::depth),
             BlockOperand::boxed_along_x(weights, Along::depth),
             {output, pass.epilogue(geometry.out_channels).transposed(), geometry.groups}});
}

void add_weights(Plan& plan, const Pass& pass, const MainLoop& loop) {
  const Geometry& geometry = pass.geometry;
  {
    const Plan::Scope scope{plan};
    const BlockOperand input = BlockOperand::boxed(input_patches(plan, pass), Along::lines);
    const Pixels pixels{plan, pass.outputs(), geometry.groups, false};
    const BlockOperand output =
        BlockOperand::boxed_like(input, pixels.as(pixels.x, pixels.y, pixels.image));
    const Images filters = pass.filters();
    const View weights{
        pass.weights,
        {Level{geometry.out_channels, filters.image_stride()}},
        {{geometry.taps(), filters.pixel_stride()}, {geometry.channels, filters.channel_stride()}},
        geometry.out_channels * filters.image_stride()};
    BlockProduct product{
        output, input, {weights, {.accumulate = pass.accumulate}, geometry.groups}};
    if (multiplies_weights_transposed(pass)) {
      std::swap(product.a, product.b);
      product.c.view = weights.transposed();
    }
    loop.multiply_blocks(plan, product);
  }
  if (pass.bias) add_bias_gradient(plan, pass.outputs(), pass.bias, pass.accumulate);
}

Reach over_phase(Reach outputs, const Phase& phase) {
  outputs.places = phase.pixels;
  outputs.taps = phase.taps;
  outputs.first = phase.first_output;
  outputs.dilation = -phase.output_step;
  return outputs;
}

// One at a time.
Reach taps_of(const Reach& filter, const Phase& phase) {
  return Reach::of_places(phase.taps, phase.tap_step * filter.step);
}

// The input's pixels of one phase.
Destination pixels_of(const Pass& pass, const Phase& down, const Phase& across) {
  const auto& [groups, channels, out_channels, y, x] = pass.geometry;
  const Images input = pass.inputs();
  return {{input.base +
               (down.first_pixel * input.row_stride() + across.first_pixel * input.pixel_stride()),
           {{pass.batch, input.image_stride()},
            {down.pixels, y.stride * input.row_stride()},
            {across.pixels, x.stride * input.pixel_stride()}},
           {Level{channels, input.channel_stride()}},
           channels * input.channel_stride()},
          pass.epilogue(channels).transposed(),
          groups};
}

void add_backward(Plan& plan, const Pass& pass, const MainLoop& loop) {
  const Pixels output{plan, pass.outputs(), pass.geometry.groups, false};
  const Pixels filters{plan, pass.filters(), pass.geometry.groups, true};
  for (const Phase& down : phases_of(pass.geometry.y)) {
    for (const Phase& across : phases_of(pass.geometry.x)) {
      Patches weights =
          filters.as(along_filters(filters), taps_of(filters.x, across), taps_of(filters.y, down));
      weights.base =
          weights.base + (down.first_tap * filters.y.step + across.first_tap * filters.x.step);
      const Patches gradients =
          output.as(over_phase(output.x, across), over_phase(output.y, down), output.image);
      loop.multiply_blocks(plan, {BlockOperand::boxed(gradients, Along::depth),
                                  BlockOperand::boxed_along_x(weights, Along::lines),
                                  pixels_of(pass, down, across)});
    }
  }
}

// A run of outputs meets a phase's taps from the last to the first, so the weights are copied in
// that order.
Patches reversed_weights(Plan& plan, const Pass& pass, const Phase& down, const Phase& across) {
  const Images filters = pass.filters();
  const Index last_tap = across.first_tap + (across.taps - 1) * across.tap_step;
  Patches weights = patches_of(
      plan,
      {filters.base + (down.first_tap * filters.row_stride() + last_tap * filters.pixel_stride()),
       {Level{filters.channels, filters.channel_stride()}},
       {{down.taps, down.tap_step * filters.row_stride()},
        {across.taps, -across.tap_step * filters.pixel_stride()},
        {filters.count, filters.image_stride()}}},
      1);
  weights.channels /= down.taps;
  weights.y = Reach::of_taps(down.taps, weights.channels);
  return weights;
}

void add_backward_in_runs(Plan& plan, const Pass& pass, const MainLoop& loop) {
  const std::vector<Phase> columns = phases_of(pass.geometry.x);
  const Source padded = covering(plan, pass.outputs(), {}, output_under(columns));
  const Pixels output{plan, padded, 1, false};
  for (const Phase& down : phases_of(pass.geometry.y)) {
    for (const Phase& across : columns) {
      const Plan::Scope scope{plan};
      Patches runs = output.as(Reach::of_places(across.pixels, output.x.step),
                               over_phase(output.y, down), output.image);
      runs.base = runs.base +
                  (padded.origin.width + across.first_output - (across.taps - 1)) * output.x.step;
      runs.channels *= across.taps;
      loop.multiply_blocks(plan, {BlockOperand::boxed(runs, Along::depth),
                                  BlockOperand::boxed_along_x(
                                      reversed_weights(plan, pass, down, across), Along::depth),
                                  pixels_of(pass, down, across)});
    }
  }
}

}  // namespace

Reach under_filter(Reach pixels, const Extent& axis) {
  pixels.places = axis.output;
  pixels.taps = axis.filter;
  pixels.first = -axis.padding;
  pixels.stride = axis.stride;
  pixels.dilation = axis.dilation;
  return pixels;
}

bool is_pointwise_in_nhwc(const Pass& pass) {
  const auto is_pointwise = [](const Extent& axis) {
    return axis.filter == 1 && axis.stride == 1 && axis.padding == 0 && axis.input == axis.output;
  };
  return pass.layout == Layout::nhwc && is_pointwise(pass.geometry.y) &&
         is_pointwise(pass.geometry.x);
}

Pass flattened(Pass pass) {
  if (!is_pointwise_in_nhwc(pass)) return pass;
  const Index pixels = pass.batch * area(pass.geometry.input());
  pass.batch = 1;
  pass.geometry.y = {};
  pass.geometry.x = {pixels, 1, pixels};
  return pass;
}

bool multiplies_weights_transposed(const Pass& pass) {
  const Geometry& geometry = pass.geometry;
  return pass.direction == Direction::backprop_weights && must_turn_b(pass.type(), Along::lines) &&
         geometry.out_channels < geometry.channels * geometry.taps();
}

bool may_do_without_runs(const Pass& pass) {
  return fetches_runs(pass) && fills_a_quarter_of_a_block(pass);
}

bool suits_bounded_patches(const Pass& pass, const MainLoop& loop) {
  return loop.multiply_blocks &&
         (fills_a_quarter_of_a_block(pass) || pass.geometry.taps() == 1 || fetches_runs(pass));
}

void multiply_bounded_patches(Plan& plan, const Pass& pass, const MainLoop& loop) {
  if (pass.direction == Direction::forward) return add_forward(plan, flattened(pass), loop);
  if (pass.direction == Direction::backprop_weights)
    return add_weights(plan, flattened(pass), loop);
  (fetches_runs(pass) ? add_backward_in_runs : add_backward)(plan, flattened(pass), loop);
}

}  // namespace kernpick::detail
