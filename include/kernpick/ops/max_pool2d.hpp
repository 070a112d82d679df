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

// The largest element of each window. NaN beats every number, and the first of equal elements takes
// the gradient. A window as large as the input is global pooling. Never in place.
struct KERNPICK_API MaxPool2d {
  std::int64_t batch = 0;
  std::int64_t channels = 0;
  Size2d input{};
  Size2d window{};
  Size2d padding{0};               // at most half the window
  std::optional<Size2d> stride{};  // the window, unless given
  Size2d dilation{1};
  bool ceil_mode = false;  // the last window may overhang, if it starts within the input
  DataType type = DataType::float32;
  Layout layout = Layout::nchw;
  bool indices = false;  // Forward gives them too

  struct ForwardArgs {
    Memory input{};
    Memory output{};
    std::optional<std::int64_t> batch{};
    bool accumulate = false;
    Memory indices{};  // std::int64_t: each output's row-major place in its channel of the input
  };

  struct BackwardArgs {
    Memory grad_output{};
    Memory input{};
    Memory grad_input{};
    std::optional<std::int64_t> batch{};
    bool accumulate = false;
  };

  // These throw if the descriptor is not valid.
  [[nodiscard]] Size2d output_size() const;
  [[nodiscard]] std::size_t input_bytes() const;
  [[nodiscard]] std::size_t output_bytes() const;

  bool operator==(const MaxPool2d&) const = default;
  static const detail::Signature& signature();
};

KERNPICK_API std::ostream& operator<<(std::ostream& out, const MaxPool2d& op);

}  // namespace kernpick
