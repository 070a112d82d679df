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

// Images at another size, as PyTorch's interpolate gives them with no antialiasing. Never in place.
struct KERNPICK_API Resize2d {
  enum class Mode { nearest, bilinear };

  std::int64_t batch = 0;
  std::int64_t channels = 0;
  Size2d input{};
  Size2d output{};
  Mode mode = Mode::nearest;
  bool align_corners = false;  // of bilinear resizing
  DataType type = DataType::float32;
  Layout layout = Layout::nchw;

  using ForwardArgs = detail::ResamplingForwardArgs;
  using BackwardArgs = detail::ResamplingBackwardArgs;

  // These throw if the descriptor is not valid.
  [[nodiscard]] std::size_t input_bytes() const;
  [[nodiscard]] std::size_t output_bytes() const;

  bool operator==(const Resize2d&) const = default;
  static const detail::Signature& signature();
};

KERNPICK_API std::ostream& operator<<(std::ostream& out, const Resize2d& op);

}  // namespace kernpick
