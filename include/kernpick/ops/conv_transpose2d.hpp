#pragma once

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <optional>

#include <kernpick/activation.hpp>
#include <kernpick/data_type.hpp>
#include <kernpick/interfaces.hpp>
#include <kernpick/ops/weighted_args.hpp>
#include <kernpick/size2d.hpp>

namespace kernpick {

// The adjoint of a Conv2d, as PyTorch defines it, plus bias and activation. Never in place.
//   input    [batch][in_channels][input.height][input.width]
//   weights  [in_channels][out_channels / groups][filter.height][filter.width]
//   output   [batch][out_channels][output_size().height][output_size().width]
// In NHWC, the second axis of each comes last.
struct KERNPICK_API ConvTranspose2d {
  std::int64_t batch = 0;
  std::int64_t in_channels = 0;
  std::int64_t out_channels = 0;
  Size2d input{};
  Size2d filter{};
  Size2d padding{0};  // cut from each side of the output
  Size2d stride{1};
  Size2d dilation{1};
  std::int64_t groups = 1;
  bool bias = false;
  Activation activation{};
  Size2d output_padding{0};  // added below and to the right; less than the stride or the dilation
  DataType type = DataType::float32;
  Layout layout = Layout::nchw;
  std::optional<DataType>
      weights_type{};  // of the weights, bias and their gradients: float32, or `type`

  using ForwardArgs = detail::WeightedForwardArgs;
  using BackwardArgs = detail::WeightedBackwardArgs;
  using BackpropWeightsArgs = detail::WeightedBackpropWeightsArgs;

  // These throw if the descriptor is not valid.
  [[nodiscard]] Size2d output_size() const;
  [[nodiscard]] std::size_t input_bytes() const;
  [[nodiscard]] std::size_t weights_bytes() const;
  [[nodiscard]] std::size_t bias_bytes() const;  // 0 without a bias
  [[nodiscard]] std::size_t output_bytes() const;

  bool operator==(const ConvTranspose2d&) const = default;
  static const detail::Signature& signature();
};

KERNPICK_API std::ostream& operator<<(std::ostream& out, const ConvTranspose2d& op);

}  // namespace kernpick
