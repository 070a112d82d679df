#pragma once

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <optional>

#include <kernpick/buffer.hpp>
#include <kernpick/data_type.hpp>
#include <kernpick/interfaces.hpp>
#include <kernpick/ops/matmul.hpp>

namespace kernpick {

// Turns pairs of each row's elements by an angle that depends on the pair and on the position. It
// may run in place; to turn only the start of each row, give that as the depth, and a row stride.
//   input, output [batch][heads][positions][depth]; cosines, sines [positions][depth / 2] of float
struct KERNPICK_API RotaryEmbedding {
  std::int64_t batch = 0;
  std::int64_t heads = 1;
  std::int64_t positions = 0;
  std::int64_t depth = 0;
  bool interleaved = false;       // pairs are neighbours (GPT-J); else half a row apart (Llama)
  MatrixStrides input_strides{};  // each tensor's gradient is laid out as the tensor is
  MatrixStrides output_strides{};
  DataType type = DataType::float32;

  struct ForwardArgs {
    Memory input{};
    Memory cosines{};
    Memory sines{};
    Memory output{};
    std::optional<std::int64_t> batch{};
    bool accumulate = false;
    std::optional<std::int64_t> positions{};  // for a shorter sequence
  };

  struct BackwardArgs {
    Memory grad_output{};
    Memory cosines{};
    Memory sines{};
    Memory grad_input{};
    std::optional<std::int64_t> batch{};
    bool accumulate = false;
    std::optional<std::int64_t> positions{};
  };

  // It throws if the descriptor is not valid.
  [[nodiscard]] std::size_t output_bytes() const;

  bool operator==(const RotaryEmbedding&) const = default;
  static const detail::Signature& signature();
};

KERNPICK_API std::ostream& operator<<(std::ostream& out, const RotaryEmbedding& op);

}  // namespace kernpick
