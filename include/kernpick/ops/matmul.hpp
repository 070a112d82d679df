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

// Where an operand's matrices lie, in elements. A stride that is left out is the least that keeps
// them apart, at the sizes of each call. The elements of a stored row are always adjacent.
struct MatrixStrides {
  std::optional<std::int64_t> batch{};
  std::optional<std::int64_t> head{};
  std::optional<std::int64_t> row{};

  bool operator==(const MatrixStrides&) const = default;
};

// output[i][h] = a[i][h] * b[i][h] for each i in the batch and each head h. Never in place, but
// strided tensors may interleave, as the parts of one packed tensor do.
//   a       [batch][heads][m][k], or [batch][heads][k][m] with transpose_a
//   b       [batch][heads][k][n], or [batch][heads][n][k] with transpose_b
//   output  [batch][heads][m][n]
struct KERNPICK_API MatMul {
  std::int64_t batch = 0;
  std::int64_t m = 0;
  std::int64_t n = 0;
  std::int64_t k = 0;
  bool transpose_a = false;
  bool transpose_b = false;
  std::int64_t heads = 1;
  MatrixStrides a_strides{};  // each tensor's gradient is laid out as the tensor is
  MatrixStrides b_strides{};
  MatrixStrides output_strides{};
  DataType type = DataType::float32;

  struct ForwardArgs {
    Memory a{};
    Memory b{};
    Memory output{};
    std::optional<std::int64_t> batch{};
    bool accumulate = false;
    std::optional<std::int64_t> m{};  // for a shorter sequence: at most the descriptor's
    std::optional<std::int64_t> n{};
    std::optional<std::int64_t> k{};
  };

  // Gives the gradients that are not null. grad_a needs b, and grad_b needs a.
  struct BackwardArgs {
    Memory grad_output{};
    Memory a{};
    Memory b{};
    Memory grad_a{};
    Memory grad_b{};
    std::optional<std::int64_t> batch{};
    bool accumulate = false;
    std::optional<std::int64_t> m{};
    std::optional<std::int64_t> n{};
    std::optional<std::int64_t> k{};
  };

  [[nodiscard]] Size2d output_size() const { return {m, n}; }

  // From a tensor's first element to its last. These throw if the descriptor is not valid.
  [[nodiscard]] std::size_t a_bytes() const;
  [[nodiscard]] std::size_t b_bytes() const;
  [[nodiscard]] std::size_t output_bytes() const;

  bool operator==(const MatMul&) const = default;
  static const detail::Signature& signature();
};

KERNPICK_API std::ostream& operator<<(std::ostream& out, const MatMul& op);

}  // namespace kernpick
