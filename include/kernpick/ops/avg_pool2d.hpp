#pragma once

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <optional>

#include <kernpick/buffer.hpp>
#include <kernpick/data_type.hpp>
#include <kernpick/interfaces.hpp>
#include <kernpick/size2d.hpp>

namespace kernpick {

// The mean of each window. A window as large as the input is global pooling. Never in place.
struct KERNPICK_API AvgPool2d {
  std::int64_t batch = 0;
  std::int64_t channels = 0;
  Size2d input{};
  Size2d window{};
  Size2d padding{0};               // at most half the window
  std::optional<Size2d> stride{};  // the window, unless given
  bool ceil_mode = false;          // the last window may overhang, if it starts within the input
  bool count_include_pad = true;   // padding counts as zeros; else the mean leaves it out
  DataType type = DataType::float32;
  Layout layout = Layout::nchw;

  struct ForwardArgs {
    Memory input{};
    Memory output{};
    std::optional<std::int64_t> batch{};
    bool accumulate = false;
  };

  struct BackwardArgs {
    Memory grad_output{};
    Memory grad_input{};
    std::optional<std::int64_t> batch{};
    bool accumulate = false;
  };

  // These throw if the descriptor is not valid.
  [[nodiscard]] Size2d output_size() const;
  [[nodiscard]] std::size_t input_bytes() const;
  [[nodiscard]] std::size_t output_bytes() const;

  bool operator==(const AvgPool2d&) const = default;
  static const detail::Signature& signature();
};

KERNPICK_API std::ostream& operator<<(std::ostream& out, const AvgPool2d& op);

}  // namespace kernpick
