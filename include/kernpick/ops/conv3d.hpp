#pragma once

#include <cstddef>
#include <cstdint>
#include <iosfwd>

#include <kernpick/buffer.hpp>
#include <kernpick/data_type.hpp>
#include <kernpick/interfaces.hpp>
#include <kernpick/ops/weighted_args.hpp>
#include <kernpick/strided.hpp>

namespace kernpick {

// output = cross-correlation of volumes with weights + bias. Each size is a depth, a height and a
// width, or one number for all three. Never in place.
//   input    [batch][in_channels][input]
//   weights  [out_channels][in_channels / groups][filter]
//   output   [batch][out_channels][output_size()]
// In NHWC, the second axis of each comes last, as in PyTorch's channels_last_3d.
struct KERNPICK_API Conv3d {
  std::int64_t batch = 0;
  std::int64_t in_channels = 0;
  std::int64_t out_channels = 0;
  Axes input{};
  Axes filter{};
  Axes padding{0};
  Axes stride{1};
  Axes dilation{1};
  std::int64_t groups = 1;
  bool bias = false;
  DataType type = DataType::float32;
  Layout layout = Layout::nchw;

  using ForwardArgs = detail::WeightedForwardArgs;
  using BackwardArgs = detail::WeightedBackwardArgs;
  using BackpropWeightsArgs = detail::WeightedBackpropWeightsArgs;

  // These throw if the descriptor is not valid.
  [[nodiscard]] Axes output_size() const;
  [[nodiscard]] std::size_t input_bytes() const;
  [[nodiscard]] std::size_t weights_bytes() const;
  [[nodiscard]] std::size_t bias_bytes() const;
  [[nodiscard]] std::size_t output_bytes() const;

  bool operator==(const Conv3d&) const = default;
  static const detail::Signature& signature();
};

KERNPICK_API std::ostream& operator<<(std::ostream& out, const Conv3d& op);

}  // namespace kernpick
