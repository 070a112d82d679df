#pragma once

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <optional>

#include <kernpick/buffer.hpp>
#include <kernpick/size2d.hpp>

namespace kernpick {

// output[i] = a[i] * b[i] for each i in the batch. Never in place.
//   a       [batch][m][k], or [batch][k][m] with transpose_a
//   b       [batch][k][n], or [batch][n][k] with transpose_b
//   output  [batch][m][n]
struct MatMul {
  std::int64_t batch = 0;
  std::int64_t m = 0;
  std::int64_t n = 0;
  std::int64_t k = 0;
  bool transpose_a = false;
  bool transpose_b = false;

  struct ForwardArgs {
    Memory a{};
    Memory b{};
    Memory output{};
    std::optional<std::int64_t> batch{};
    bool accumulate = false;
  };

  [[nodiscard]] Size2d output_size() const { return {m, n}; }

  // These throw if the descriptor is not valid.
  [[nodiscard]] std::size_t a_bytes() const;
  [[nodiscard]] std::size_t b_bytes() const;
  [[nodiscard]] std::size_t output_bytes() const;

  bool operator==(const MatMul&) const = default;
};

std::ostream& operator<<(std::ostream& out, const MatMul& op);

}  // namespace kernpick
