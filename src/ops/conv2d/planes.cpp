// Depthwise convolution on a CPU, for planes whose rows are too short for vectors.
#include <algorithm>

#include "ops/conv2d/direct.hpp"

namespace kernpick::detail::shared {
#include "conv/planes.h"
}

namespace kernpick::detail {
namespace {

constexpr Index most_pixels = 2048, lanes = 8;

Index largest_plane(const Geometry& geometry) {
  return std::max({area(geometry.input()), area(geometry.output()), geometry.taps()});
}

shared::PlaneAxis packed(const Extent& axis) {
  return {axis.input, axis.filter, axis.output, axis.padding, axis.dilation, divisor(axis.stride)};
}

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
                         {"MOST_PIXELS", most_pixels}}};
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

std::optional<CandidateFor<Pass>> planes_candidate(const Pass& pass) {
  const Geometry& geometry = pass.geometry;
  if (geometry.channels > 1 || geometry.out_channels > 1 || geometry.groups < lanes ||
      largest_plane(geometry) > most_pixels)
    return std::nullopt;
  return CandidateFor<Pass>{"cpu-planes", geometry.x.input <= 4 * lanes, add_planes};
}

}  // namespace kernpick::detail
