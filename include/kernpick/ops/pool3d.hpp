#pragma once

#include <cstddef>
#include <cstdint>
#include <iosfwd>

#include <kernpick/buffer.hpp>
#include <kernpick/data_type.hpp>
#include <kernpick/interfaces.hpp>
#include <kernpick/ops/resampling_args.hpp>
#include <kernpick/strided.hpp>

namespace kernpick {

// Pooling of volumes. Each size is a depth, a height and a width, or one number for all three.
// In NHWC the channels come after all three. Never in place.
struct KERNPICK_API Pool3d {
  std::int64_t batch = 0;
  std::int64_t channels = 0;
  Axes input{};
  Axes window{};
  Pooling pooling = Pooling::average;
  Axes padding{0};                // at most half the window
  Axes stride{};                  // the window, unless given
  Axes dilation{1};               // of max pooling
  bool ceil_mode = false;         // the last window may overhang, if it starts within the input
  bool count_include_pad = true;  // in an average
  DataType type = DataType::float32;
  Layout layout = Layout::nchw;

  using ForwardArgs = detail::ResamplingForwardArgs;
  using BackwardArgs = detail::ResamplingBackwardArgs;

  // These throw if the descriptor is not valid.
  [[nodiscard]] Axes output_size() const;
  [[nodiscard]] std::size_t input_bytes() const;
  [[nodiscard]] std::size_t output_bytes() const;

  bool operator==(const Pool3d&) const = default;
  static const detail::Signature& signature();
};

KERNPICK_API std::ostream& operator<<(std::ostream& out, const Pool3d& op);

}  // namespace kernpick
