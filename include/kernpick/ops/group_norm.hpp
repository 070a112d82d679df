#pragma once

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <optional>

#include <kernpick/buffer.hpp>
#include <kernpick/data_type.hpp>
#include <kernpick/interfaces.hpp>

namespace kernpick {

// Normalises each group of neighbouring channels of each sample, and then scales and shifts each
// channel. With a group to each channel it is instance normalisation. It may run in place.
//   input, output [batch][channels][pixels], or in NHWC [batch][pixels][channels]
//   weights, bias [channels]; saved_mean, saved_inverse_std [batch][groups]; all four of float
// Null weights count as 1, and a null bias as 0.
struct KERNPICK_API GroupNorm {
  std::int64_t batch = 0;
  std::int64_t channels = 0;
  std::int64_t pixels = 0;
  std::int64_t groups = 0;
  float epsilon = 1e-5F;
  DataType type = DataType::float32;
  Layout layout = Layout::nchw;

  struct ForwardArgs {
    Memory input{};
    Memory weights{};
    Memory bias{};
    Memory output{};
    Memory saved_mean{};  // for Backward; may be null, and are never added to
    Memory saved_inverse_std{};
    std::optional<std::int64_t> batch{};
    bool accumulate = false;
  };

  struct BackwardArgs {
    Memory grad_output{};
    Memory input{};
    Memory weights{};
    Memory saved_mean{};
    Memory saved_inverse_std{};
    Memory grad_input{};  // these three come from one pass, each unless it is null
    Memory grad_weights{};
    Memory grad_bias{};
    std::optional<std::int64_t> batch{};
    bool accumulate = false;
  };

  // These throw if the descriptor is not valid.
  [[nodiscard]] std::size_t output_bytes() const;
  [[nodiscard]] std::size_t weights_bytes() const;
  [[nodiscard]] std::size_t saved_mean_bytes() const;

  bool operator==(const GroupNorm&) const = default;
  static const detail::Signature& signature();
};

KERNPICK_API std::ostream& operator<<(std::ostream& out, const GroupNorm& op);

}  // namespace kernpick
