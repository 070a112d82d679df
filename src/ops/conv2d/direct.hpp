// The direct family, for layers whose channels are too few for a matrix tile: first layers, small
// groups and depthwise filters. It has one form for GPUs and two for CPUs.
#pragma once

#include <functional>
#include <vector>

#include "ops/conv2d/pass.hpp"

namespace kernpick::detail {

// A program with the pass's direction and its filter's shape compiled in.
inline Program for_filter(const char* file, const Pass& pass) {
  const auto& [groups, channels, out_channels, y, x] = pass.geometry;
  return Program{file,
                 {{"BACKWARD", pass.direction == Direction::backward},
                  {"FILTER_H", y.filter},
                  {"FILTER_W", x.filter},
                  {"STRIDE_Y", y.stride},
                  {"STRIDE_X", x.stride},
                  {"DILATION_Y", y.dilation},
                  {"DILATION_X", x.dilation}}};
}

// The pixels between the first and the last of the filter's rows that a strip takes at once.
inline constexpr Index longest_reach = 16;

// How many rows those are: all, or else equal blocks that reach about so far.
Index tap_rows(const Pass& pass, Index reach = longest_reach);

// Strips are vertical, so an image of one row gains nothing from them. It lies in memory as a
// column would, and is listed as that too.
bool is_one_row(const Geometry& geometry);
CandidateList<Pass> as_row_or_column(const Pass& pass, const Device& device,
                                     CandidateList<Pass> (*list)(const Pass&, const Device&));

CandidateList<Pass> strips_candidates(const Pass& pass, const Device& device);
CandidateList<Pass> flat_candidates(const Pass& pass, const Device& device);
std::vector<CandidateFor<Pass>> planes_candidates(const Pass& pass);

// How many partial weight gradients the scratch memory can hold.
Index room_for_splits(const Plan& plan, const Pass& pass);

// Has `launch` write `splits` gradients of the weights and the bias, one after another, and adds
// them up. A single split goes straight to the result.
void in_splits(Plan& plan, const Pass& pass, Index splits,
               const std::function<void(Address weights, Address bias, bool accumulate)>& launch);

}  // namespace kernpick::detail
