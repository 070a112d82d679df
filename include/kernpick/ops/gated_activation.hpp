#pragma once

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <optional>

#include <kernpick/activation.hpp>
#include <kernpick/buffer.hpp>
#include <kernpick/data_type.hpp>
#include <kernpick/interfaces.hpp>

namespace kernpick {

// output = activation(gates) * values, for tensors of [batch][size]. With SiLU it is SwiGLU, with
// GELU GEGLU, and with the sigmoid GLU. Each gradient may be in place of its own tensor.
struct KERNPICK_API GatedActivation {
  std::int64_t batch = 0;
  std::int64_t size = 0;
  Activation activation = Activation::silu;
  // From one row to the next, of the gates, the values and their gradients. It is 2 * size where
  // one Dense has made both.
  std::optional<std::int64_t> row_stride{};
  DataType type = DataType::float32;

  struct ForwardArgs {
    Memory gates{};
    Memory values{};
    Memory output{};
    std::optional<std::int64_t> batch{};
    bool accumulate = false;
  };

  struct BackwardArgs {
    Memory grad_output{};
    Memory gates{};
    Memory values{};
    Memory grad_gates{};
    Memory grad_values{};
    std::optional<std::int64_t> batch{};
    bool accumulate = false;
  };

  // It throws if the descriptor is not valid.
  [[nodiscard]] std::size_t output_bytes() const;

  bool operator==(const GatedActivation&) const = default;
  static const detail::Signature& signature();
};

KERNPICK_API std::ostream& operator<<(std::ostream& out, const GatedActivation& op);

}  // namespace kernpick
