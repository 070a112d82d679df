#pragma once

#include <cstddef>
#include <cstdint>
#include <iosfwd>

#include <kernpick/buffer.hpp>
#include <kernpick/data_type.hpp>
#include <kernpick/interfaces.hpp>
#include <kernpick/ops/resampling_args.hpp>
#include <kernpick/size2d.hpp>

namespace kernpick {

// Pooling with windows that share the input out evenly among the outputs. Never in place.
struct KERNPICK_API AdaptivePool2d {
  std::int64_t batch = 0;
  std::int64_t channels = 0;
  Size2d input{};
  Size2d output{};
  Pooling pooling = Pooling::average;
  DataType type = DataType::float32;
  Layout layout = Layout::nchw;

  using ForwardArgs = detail::ResamplingForwardArgs;
  using BackwardArgs = detail::ResamplingBackwardArgs;

  // These throw if the descriptor is not valid.
  [[nodiscard]] std::size_t input_bytes() const;
  [[nodiscard]] std::size_t output_bytes() const;

  bool operator==(const AdaptivePool2d&) const = default;
  static const detail::Signature& signature();
};

KERNPICK_API std::ostream& operator<<(std::ostream& out, const AdaptivePool2d& op);

}  // namespace kernpick
