#include "ops/conv2d/bounded.hpp"

#include "ops/conv2d/phases.hpp"

namespace kernpick::detail {
namespace {

// One group's channels of each pixel, and the steps between them. Where they are no whole pieces,
// or are misaligned, this is a copy in scratch.
struct Pixels {
  Address base;
  Index channels;
  Level groups;
  Reach x, y, image;

  Pixels(Plan& plan, const Images& images, Index count_of_groups, bool holds_filters)
      : channels(images.channels / (holds_filters ? 1 : count_of_groups)) {
    const Index rows = images.elements() / channels;
    const Patches matrix = patches_of(plan, View::dense(images.base, rows, channels, channels), 1);
    const Index row = round_up(channels, piece_elements);
    base = matrix.base;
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

Reach under_filter(Reach pixels, const Extent& axis) {
  pixels.places = axis.output;
  pixels.taps = axis.filter;
  pixels.first = -axis.padding;
  pixels.stride = axis.stride;
  pixels.dilation = axis.dilation;
  return pixels;
}

Patches input_patches(Plan& plan, const Pass& pass) {
  const Pixels input{plan, pass.inputs(), pass.geometry.groups, false};
  return input
      .as(under_filter(input.x, pass.geometry.x), under_filter(input.y, pass.geometry.y),
          input.image)
      .boxed();
}

// The filters of a group as places along x.
Reach along_filters(const Pixels& filters) {
  return Reach::of_places(filters.image.size, filters.image.step, block_side);
}

void add_forward(Plan& plan, const Pass& pass, const MainLoop& loop) {
  const Geometry& geometry = pass.geometry;
  const Pixels filters{plan, pass.filters(), geometry.groups, true};
  const Reach taps{.size = geometry.taps(), .step = filters.x.step, .taps = geometry.taps()};
  const View output{pass.output,
                    {Level{pass.batch * area(geometry.output()), pass.outputs().channels}},
                    {Level{geometry.out_channels, 1}},
                    geometry.out_channels};
  loop.multiply_blocks(
      plan, {{input_patches(plan, pass), true},
             {filters.as(along_filters(filters), taps, {}), true},
             {output, pass.epilogue(geometry.out_channels).transposed(), geometry.groups}});
}

void add_weights(Plan& plan, const Pass& pass, const MainLoop& loop) {
  const Geometry& geometry = pass.geometry;
  {
    const Plan::Scope scope{plan};
    const Patches input = input_patches(plan, pass);
    Pixels output{plan, pass.outputs(), geometry.groups, false};
    output.x.box = input.x.box;
    output.y.box = input.y.box;
    output.image.box = input.image.box;
    const Index depth = geometry.channels * geometry.taps();
    loop.multiply_blocks(plan, {{output.as(output.x, output.y, output.image), false},
                                {input, false},
                                {View::dense(pass.weights, geometry.out_channels, depth, depth),
                                 {.accumulate = pass.accumulate},
                                 geometry.groups}});
  }
  if (!pass.bias) return;
  sum_channels(plan, pass.output, pass.batch * area(geometry.output()), pass.outputs().channels, 1,
               pass.bias, pass.accumulate);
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

void add_backward(Plan& plan, const Pass& pass, const MainLoop& loop) {
  const auto& [groups, channels, out_channels, y, x] = pass.geometry;
  const Pixels output{plan, pass.outputs(), groups, false};
  const Pixels filters{plan, pass.filters(), groups, true};
  const Images input = pass.inputs();
  for (const Phase& down : phases_of(y)) {
    for (const Phase& across : phases_of(x)) {
      Patches weights =
          filters.as(along_filters(filters), taps_of(filters.x, across), taps_of(filters.y, down));
      weights.base =
          weights.base + (down.first_tap * filters.y.step + across.first_tap * filters.x.step);
      const View pixels{input.base + (down.first_pixel * input.row_stride() +
                                      across.first_pixel * input.pixel_stride()),
                        {{pass.batch, input.image_stride()},
                         {down.pixels, y.stride * input.row_stride()},
                         {across.pixels, x.stride * input.pixel_stride()}},
                        {Level{channels, 1}},
                        channels};
      loop.multiply_blocks(
          plan, {{output.as(over_phase(output.x, across), over_phase(output.y, down), output.image)
                      .boxed(),
                  true},
                 {weights, false},
                 {pixels, pass.epilogue(channels).transposed(), groups}});
    }
  }
}

// A filter that meets each pixel once, and alone, can take the batch as one row of them.
Pass flattened(Pass pass) {
  const auto is_pointwise = [](const Extent& axis) {
    return axis.filter == 1 && axis.stride == 1 && axis.padding == 0 && axis.input == axis.output;
  };
  if (!is_pointwise(pass.geometry.y) || !is_pointwise(pass.geometry.x)) return pass;
  const Index pixels = pass.batch * area(pass.geometry.input());
  pass.batch = 1;
  pass.geometry.y = {};
  pass.geometry.x = {pixels, 1, pixels};
  return pass;
}

}  // namespace

bool suits_bounded_patches(const Pass& pass, const MainLoop& loop) {
  const Geometry& geometry = pass.geometry;
  const Index fetched =
      pass.direction == Direction::backward ? geometry.out_channels : geometry.channels;
  return loop.multiply_blocks && pass.layout == Layout::nhwc &&
         (fetched >= block_side / 4 || geometry.taps() == 1);
}

void multiply_bounded_patches(Plan& plan, const Pass& pass, const MainLoop& loop) {
  const auto add = pass.direction == Direction::forward    ? add_forward
                   : pass.direction == Direction::backward ? add_backward
                                                           : add_weights;
  add(plan, flattened(pass), loop);
}

}  // namespace kernpick::detail
