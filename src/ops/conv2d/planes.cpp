// Depthwise convolution on a CPU, for planes whose rows are too short for vectors.
#include <algorithm>

#include "ops/conv2d/direct.hpp"

namespace kernpick::detail::shared {
#include "conv/planes.h"
}

namespace kernpick::detail {
namespace {

constexpr Index most_pixels = 2048, most_padded = 4096, lanes = 8;

Index largest_plane(const Geometry& geometry) {
  return std::max({area(geometry.input()), area(geometry.output()), geometry.taps()});
}

// Of one axis of the source, which for the backward pass is the output.
struct Padding {
  Index margin = 0, length = 0;
};

Padding padding_of(const Extent& axis, Direction direction) {
  if (direction != Direction::backward)
    return {axis.padding, std::max(axis.padding + axis.input, axis.span())};
  const Index margin = std::max<Index>((axis.filter - 1) * axis.dilation - axis.padding, 0);
  return {margin, margin + std::max(axis.output, axis.input + axis.padding)};
}

bool can_pad(const Pass& pass) {
  const auto& [groups, channels, out_channels, y, x] = pass.geometry;
  if (pass.direction == Direction::backward && (y.stride > 1 || x.stride > 1)) return false;
  return volume({padding_of(y, pass.direction).length, padding_of(x, pass.direction).length}) <=
         most_padded;
}

template <bool pads>
void add_planes(Plan& plan, const Pass& pass) {
  const Geometry& geometry = pass.geometry;
  const bool weights = pass.direction == Direction::backprop_weights;
  const Index blocks = ceil_div(geometry.groups, lanes);
  Index wanted = ceil_div(4 * plan.device().cores, blocks);
  if (weights) {
    wanted = std::max(std::min(wanted, room_for_splits(plan, pass)),
                      ceil_div(pass.batch * area(geometry.output()), longest_sum));
  }
  const Index images = ceil_div(pass.batch, wanted), splits = ceil_div(pass.batch, images);
  const Program program{"conv/planes.cl",
                        {{"BACKWARD", pass.direction == Direction::backward},
                         {"WEIGHTS", weights},
                         {"PADDED", pads},
                         {"MOST_PIXELS", most_pixels},
                         {"MOST_PADDED", most_padded}}};
  const auto packed = [&](const Extent& axis) -> shared::PlaneAxis {
    const Padding padding = pads ? padding_of(axis, pass.direction) : Padding{};
    return {axis.input,    axis.filter,          axis.output,    axis.padding,
            axis.dilation, divisor(axis.stride), padding.length, padding.margin};
  };
  const auto launch = [&](Address filters, Address bias, bool accumulate) {
    Epilogue epilogue = pass.epilogue(1);
    epilogue.accumulate = accumulate;
    const shared::DepthwisePlanes job{.y = packed(geometry.y),
                                      .x = packed(geometry.x),
                                      .batch = pass.batch,
                                      .images_per_item = images,
                                      .channels = geometry.groups,
                                      .blocks = divisor(blocks),
                                      .epilogue = epilogue.packed()};
    plan.launch(program, "convolve", {splits * blocks, 1}, job, pass.input, filters, bias,
                pass.output);
  };
  if (weights) return in_splits(plan, pass, splits, launch);
  launch(pass.weights, pass.bias, pass.accumulate);
}

}  // namespace

std::vector<CandidateFor<Pass>> planes_candidates(const Pass& pass) {
  const Geometry& geometry = pass.geometry;
  if (geometry.channels > 1 || geometry.out_channels > 1 || geometry.groups < lanes ||
      largest_plane(geometry) > most_pixels)
    return {};
  std::vector<CandidateFor<Pass>> all;
  if (can_pad(pass)) all.push_back({"cpu-padded-planes", true, add_planes<true>});
  // Without padding each product costs about three times as much.
  const bool may_win = all.empty() || geometry.taps() > area(geometry.input());
  all.push_back({"cpu-planes", may_win && geometry.x.input <= 4 * lanes, add_planes<false>});
  return all;
}

}  // namespace kernpick::detail
