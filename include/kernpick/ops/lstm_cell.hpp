#pragma once

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <optional>

#include <kernpick/buffer.hpp>
#include <kernpick/data_type.hpp>
#include <kernpick/interfaces.hpp>

namespace kernpick {

// One step of an LSTM, after its products. The gates are the sum of a Dense of the input and one of
// the last output, in PyTorch's order: input, forget, cell, output.
//   gates [batch][4][size]; cell, next_cell, output [batch][size]
struct KERNPICK_API LstmCell {
  std::int64_t batch = 0;
  std::int64_t size = 0;
  DataType type = DataType::float32;

  struct ForwardArgs {
    Memory gates{};
    Memory cell{};
    Memory output{};
    Memory next_cell{};  // may be in place of the cell
    std::optional<std::int64_t> batch{};
    bool accumulate = false;
  };

  struct BackwardArgs {
    Memory grad_output{};
    Memory grad_next_cell{};  // null at the last step
    Memory gates{};
    Memory cell{};
    Memory grad_gates{};
    Memory grad_cell{};  // may be in place of grad_next_cell
    std::optional<std::int64_t> batch{};
    bool accumulate = false;
  };

  // These throw if the descriptor is not valid.
  [[nodiscard]] std::size_t gates_bytes() const;
  [[nodiscard]] std::size_t output_bytes() const;

  bool operator==(const LstmCell&) const = default;
  static const detail::Signature& signature();
};

KERNPICK_API std::ostream& operator<<(std::ostream& out, const LstmCell& op);

}  // namespace kernpick
