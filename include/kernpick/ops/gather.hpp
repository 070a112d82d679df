#pragma once

#include <cstddef>
#include <cstdint>
#include <iosfwd>

#include <kernpick/buffer.hpp>
#include <kernpick/interfaces.hpp>
#include <kernpick/strided.hpp>

namespace kernpick {

// output[i][j][k] = input[i][indices[i][j][k]][k], for axis 1. The indices have as many axes as the
// input, and the two broadcast along the others: indices of [1][n][1] select whole slices.
// A negative index counts from the end. One that is out of range gives 0, and is reported by the
// next Context::finish() or read.
struct KERNPICK_API Gather {
  Strided input{};
  Strided indices{};  // int64 unless they are told to be int32
  std::int64_t axis = 0;
  Strided output{};
  DataType type = DataType::float32;

  struct ForwardArgs {
    Memory input{};
    Memory indices{};
    Memory output{};
  };

  // These throw if the descriptor is not valid.
  [[nodiscard]] Axes output_sizes() const;
  [[nodiscard]] std::size_t output_bytes() const;

  bool operator==(const Gather&) const = default;
  static const detail::Signature& signature();
};

KERNPICK_API std::ostream& operator<<(std::ostream& out, const Gather& op);

}  // namespace kernpick
