#pragma once

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <optional>

#include <kernpick/buffer.hpp>
#include <kernpick/data_type.hpp>
#include <kernpick/interfaces.hpp>

namespace kernpick {

// One step of a GRU, after its products. The gates are a Dense of the input and one of the last
// output, each with its bias, in PyTorch's order: reset, update, new.
//   input_gates, hidden_gates [batch][3][size]; hidden, output [batch][size]
struct KERNPICK_API GruCell {
  std::int64_t batch = 0;
  std::int64_t size = 0;
  DataType type = DataType::float32;

  struct ForwardArgs {
    Memory input_gates{};
    Memory hidden_gates{};
    Memory hidden{};
    Memory output{};  // may be in place of `hidden`
    std::optional<std::int64_t> batch{};
    bool accumulate = false;
  };

  struct BackwardArgs {
    Memory grad_output{};
    Memory input_gates{};
    Memory hidden_gates{};
    Memory hidden{};
    Memory grad_input_gates{};
    Memory grad_hidden_gates{};
    Memory grad_hidden{};  // without what comes through hidden_gates; may replace grad_output
    std::optional<std::int64_t> batch{};
    bool accumulate = false;
  };

  // These throw if the descriptor is not valid.
  [[nodiscard]] std::size_t input_gates_bytes() const;
  [[nodiscard]] std::size_t output_bytes() const;

  bool operator==(const GruCell&) const = default;
  static const detail::Signature& signature();
};

KERNPICK_API std::ostream& operator<<(std::ostream& out, const GruCell& op);

}  // namespace kernpick
