// What a convolution family computes. Conv2d, ConvTranspose2d and Dense all come down to it.
#pragma once

#include <kernpick/size2d.hpp>

#include "cores/gemm/product.hpp"
#include "ops/conv2d/images.hpp"
#include "plan/family.hpp"

namespace kernpick::detail {

// One axis of a convolution: output i and tap t meet pixel i * stride + t * dilation - padding.
struct Extent {
  Index input = 1, filter = 1, output = 1;
  Index padding = 0, stride = 1, dilation = 1;

  // The pixels from the first output's first tap to the last output's last.
  [[nodiscard]] Index span() const { return (output - 1) * stride + (filter - 1) * dilation + 1; }
};

// `channels` and `out_channels` are those of one group. In NCHW:
//   input     [batch][groups][channels][y.input][x.input]
//   weights   [groups][out_channels][channels][y.filter][x.filter]
//   output    [batch][groups][out_channels][y.output][x.output]
struct Geometry {
  Index groups = 1, channels = 0, out_channels = 0;
  Extent y{}, x{};

  [[nodiscard]] Size2d input() const { return {y.input, x.input}; }
  [[nodiscard]] Size2d output() const { return {y.output, x.output}; }
  [[nodiscard]] Index taps() const { return y.filter * x.filter; }
  [[nodiscard]] Index weights() const { return groups * out_channels * channels * taps(); }
};

// Where groups are this small, a matrix tile would be nearly all padding.
constexpr bool has_tiny_groups(const Geometry& geometry) {
  return geometry.groups > 1 && geometry.channels <= 2 && geometry.out_channels <= 2;
}

// Forward writes the output, backward the input, and backprop_weights the weights; each reads
// the other two. There is no activation but the epilogue's. The two that are read have one type.
struct Pass {
  Direction direction;
  Geometry geometry;
  Index batch;
  Address input, weights, output;
  Address bias{};  // added to each channel written; for backprop_weights, the output's sums
  float negative_slope = 1;
  bool accumulate = false;
  Layout layout = Layout::nchw;
  // Whether a block loop may fetch a row of taps as one run, which takes more launches.
  bool allows_runs = true;

  [[nodiscard]] DataType type() const {
    return (direction == Direction::backward ? output : input).type;
  }

  [[nodiscard]] Images inputs() const {
    return {input, batch, geometry.groups * geometry.channels, geometry.input(), layout};
  }
  [[nodiscard]] Images outputs() const {
    return {output, batch, geometry.groups * geometry.out_channels, geometry.output(), layout};
  }
  [[nodiscard]] Images filters() const {
    return {weights,
            geometry.groups * geometry.out_channels,
            geometry.channels,
            {geometry.y.filter, geometry.x.filter},
            layout};
  }

  [[nodiscard]] double multiply_adds() const {
    return static_cast<double>(geometry.weights()) *
           static_cast<double>(batch * area(geometry.output()));
  }

  // For results that are one matrix to a group, with a row to each of its `channels`.
  [[nodiscard]] Epilogue epilogue(Index channels) const {
    return {bias, channels, 1, 0, negative_slope, accumulate};
  }
};

// Whether a product for each phase of the stride is hopeless.
inline bool has_many_phases(const Pass& pass) {
  const auto phases = [](const Extent& axis) { return std::min(axis.stride, axis.filter); };
  return pass.direction == Direction::backward &&
         volume({phases(pass.geometry.y), phases(pass.geometry.x)}) > 16;
}

// Best guess first. Each has a file that defines <name>_candidates. These are only given passes
// in float32 and NCHW: others are converted in scratch. The main loops come after them.
#define KERNPICK_CONVOLUTION_FAMILIES(FAMILY) FAMILY(direct) FAMILY(winograd)

#define KERNPICK_DECLARE(name) \
  CandidateList<Pass> name##_candidates(const Pass& pass, const Target& target);
KERNPICK_CONVOLUTION_FAMILIES(KERNPICK_DECLARE)
#undef KERNPICK_DECLARE

// A family's candidates for a pass of any type and layout, through copies in float32 and NCHW.
CandidateList<Pass> converting_candidates(const Pass& pass, const Target& target,
                                          const Family<Pass>& family);

// Depthwise filters in NHWC.
CandidateList<Pass> channels_candidates(const Pass& pass, const Target& target);

CandidateList<Pass> single_candidates(const Pass& pass, const Target& target);
CandidateList<Pass> col2im_candidates(const Pass& pass, const Target& target);
CandidateList<Pass> cells_candidates(const Pass& pass, const Target& target);
CandidateList<Pass> zones_candidates(const Pass& pass, const Target& target);

// The patches of the input, multiplied by one family of main loops.
CandidateList<Pass> patch_candidates(const Pass& pass, const Target& target,
                                     const MainLoopFamily& family);
void multiply_patches(Plan& plan, const Pass& pass, const MainLoop& loop);
// A product of the right shape to rank the loops by.
Product typical_product(const Pass& pass);

}  // namespace kernpick::detail
