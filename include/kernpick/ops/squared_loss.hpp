#pragma once

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <optional>

#include <kernpick/buffer.hpp>
#include <kernpick/data_type.hpp>
#include <kernpick/interfaces.hpp>

namespace kernpick {

// loss = the mean of (input - target)^2 over all of [batch][size]. `grad_input` may be exactly a
// tensor that the call reads.
struct KERNPICK_API SquaredLoss {
  std::int64_t batch = 0;
  std::int64_t size = 0;
  DataType type = DataType::float32;  // the loss is float32 whatever it is
  bool loss_scaling = false;          // Backward takes `loss_scale`

  struct ForwardArgs {
    Memory input{};
    Memory target{};
    Memory loss{};  // one float
    std::optional<std::int64_t> batch{};
    bool accumulate = false;
  };

  struct BackwardArgs {
    Memory input{};
    Memory target{};
    Memory grad_input{};
    std::optional<std::int64_t> batch{};
    bool accumulate = false;
    float grad_loss = 1;
    Memory loss_scale{};  // one float on the device, which multiplies grad_loss
  };

  [[nodiscard]] static std::int64_t output_size() { return 1; }

  // These throw if the descriptor is not valid.
  [[nodiscard]] std::size_t input_bytes() const;
  [[nodiscard]] std::size_t loss_bytes() const;

  bool operator==(const SquaredLoss&) const = default;
  static const detail::Signature& signature();
};

KERNPICK_API std::ostream& operator<<(std::ostream& out, const SquaredLoss& op);

}  // namespace kernpick
