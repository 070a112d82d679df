#include <algorithm>
#include <utility>

#include "cores/map.hpp"
#include "cores/reduce.hpp"
#include "ops/conv2d/convolution.hpp"

namespace kernpick::detail::shared {
#include "reference/conv.h"
}

namespace kernpick::detail {
namespace {

shared::ImageStrides strides_of(const Shape& shape) {
  const std::vector<Dimension>& four = shape.dimensions();
  return {four[0].stride, four[1].stride, four[2].stride, four[3].stride};
}

shared::Conv conv_of(const Convolution& layer, const Geometry& geometry) {
  const auto& [groups, channels, out_channels, y, x] = geometry;
  const Shape of_input = layer.input_shape(), of_output = layer.output_shape();
  return {.batch = layer.batch,
          .groups = groups,
          .channels = channels,
          .out_channels = out_channels,
          .height = y.input,
          .width = x.input,
          .filter_height = y.filter,
          .filter_width = x.filter,
          .out_height = y.output,
          .out_width = x.output,
          .pad_y = y.padding,
          .pad_x = x.padding,
          .stride_y = y.stride,
          .stride_x = x.stride,
          .dilation_y = y.dilation,
          .dilation_x = x.dilation,
          .input = strides_of(layer.transposed ? of_output : of_input),
          .weights = strides_of(layer.weights_shape()),
          .output = strides_of(layer.transposed ? of_input : of_output),
          .of_gates = packed(layer.activation),
          .of_result = packed(layer.is_forward() ? layer.activation : Activation::none),
          .accumulate = layer.accumulate};
}

struct Gated {
  Address tensor{}, gate{};
};

// What one work-item computes.
struct Tile {
  Index channels, places;

  [[nodiscard]] Program program(const Convolution& layer) const {
    return Program{
        "reference/conv.cl",
        {{"WIDTH", channels}, {"PLACES", places}, {"GATES_ARE_INPUTS", layer.keeps_pre_activation}}}
        .storing({layer.type, layer.type, layer.weights_type});
  }
  [[nodiscard]] Index count_in(Index all_channels, Index all_places) const {
    return ceil_div(all_channels, channels) * ceil_div(all_places, places);
  }
};

Tile tile_for(const Device& device) { return device.is_cpu ? Tile{16, 8} : Tile{1, 1}; }
Index group_for(const Device& device) { return device.is_cpu ? 1 : small_group(device); }

void to_weights(Plan& plan, const Convolution& layer, const shared::Conv& conv, Gated input,
                Gated output, Address result) {
  const Tile tile = tile_for(plan.device());
  const Index tiles =
      conv.groups *
      tile.count_in(conv.out_channels, conv.channels * conv.filter_height * conv.filter_width);
  const Index terms = conv.batch * conv.out_height * conv.out_width;
  const Index group = group_for(plan.device());
  Index lanes = group;
  while (lanes > 1 && lanes * 16 > terms) lanes /= 2;
  Index x_lanes = 1;
  while (x_lanes < lanes && x_lanes * 2 <= conv.out_width) x_lanes *= 2;
  // Lanes on different rows read far apart, so use no more of them than fill the device.
  const Index to_fill = plan.device().cores * 4096;
  while (lanes > x_lanes && tiles * lanes > 2 * to_fill &&
         2 * terms < lanes * Plan::terms_in_a_row) {
    lanes /= 2;
  }
  plan.launch_in_pieces(tile.program(layer), "to_weights", Grid::covering(tiles * lanes, group),
                        terms * group / lanes, conv, int32(lanes), int32(x_lanes), input.tensor,
                        input.gate, output.tensor, output.gate, result);
}

void add_plainly(Plan& plan, const Convolution& layer, const Operands& operands) {
  const Tile tile = tile_for(plan.device());
  const Pass pass = pass_of(layer, operands, layer);
  const Geometry& geometry = pass.geometry;
  const shared::Conv conv = conv_of(layer, geometry);
  const Index taps = group_for(plan.device()) * geometry.taps();  // of a group, for each channel
  const auto grid = [&](Index channels, Size2d size) {
    return Grid::covering(pass.batch * geometry.groups * tile.count_in(channels, area(size)),
                          group_for(plan.device()));
  };

  if (pass.direction == Direction::forward) {
    return plan.launch_in_pieces(tile.program(layer), "to_output",
                                 grid(geometry.out_channels, geometry.output()),
                                 taps * geometry.channels, conv, pass.input, operands.gate,
                                 pass.weights, pass.bias, pass.output);
  }
  if (pass.direction == Direction::backward) {
    return plan.launch_in_pieces(tile.program(layer), "to_input",
                                 grid(geometry.channels, geometry.input()),
                                 taps * geometry.out_channels, conv, pass.output, operands.gate,
                                 pass.weights, pass.bias, pass.input);
  }
  const Gated plain{operands.input};
  const Gated gated{operands.output, operands.gate};
  to_weights(plan, layer, conv, layer.transposed ? gated : plain, layer.transposed ? plain : gated,
             pass.weights);
  if (!pass.bias) return;

  // The bias is the weight of a 1x1 filter over an input of ones.
  const Size2d size = layer.transposed ? geometry.input() : geometry.output();
  const Geometry ones{geometry.groups,
                      1,
                      layer.transposed ? geometry.channels : geometry.out_channels,
                      {size.height, 1, size.height},
                      {size.width, 1, size.width}};
  shared::Conv of_bias = conv_of(layer, ones);
  of_bias.weights = {1, 0, 0, 0};
  of_bias.output = strides_of(layer.output_shape());
  to_weights(plan, layer, of_bias, {}, gated, pass.bias);
}

}  // namespace

void add_reference(Plan& plan, const Convolution& layer) {
  Operands operands = operands_of(layer);
  const Address kept = layer.is_forward() ? std::exchange(operands.gate, {}) : Address{};
  add_plainly(plan, layer, operands);
  if (!kept) return;
  Convolution linear = layer;
  linear.activation = Activation::none;
  linear.accumulate = false;
  operands.output = kept;
  add_plainly(plan, linear, operands);
}

}  // namespace kernpick::detail
