#pragma once

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <optional>

#include <kernpick/buffer.hpp>
#include <kernpick/data_type.hpp>
#include <kernpick/interfaces.hpp>

namespace kernpick {

// output = a + b, for tensors of [batch][size]: a residual connection. It may run in place.
struct KERNPICK_API Add {
  std::int64_t batch = 0;
  std::int64_t size = 0;
  DataType type = DataType::float32;

  struct ForwardArgs {
    Memory a{};
    Memory b{};
    Memory output{};
    std::optional<std::int64_t> batch{};
    bool accumulate = false;
  };

  // Gives the gradients that are not null.
  struct BackwardArgs {
    Memory grad_output{};
    Memory grad_a{};
    Memory grad_b{};
    std::optional<std::int64_t> batch{};
    bool accumulate = false;
  };

  [[nodiscard]] std::int64_t output_size() const { return size; }

  // These throw if the descriptor is not valid.
  [[nodiscard]] std::size_t input_bytes() const;
  [[nodiscard]] std::size_t output_bytes() const;

  bool operator==(const Add&) const = default;
  static const detail::Signature& signature();
};

KERNPICK_API std::ostream& operator<<(std::ostream& out, const Add& op);

}  // namespace kernpick
