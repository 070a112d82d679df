#pragma once

#include <cstddef>
#include <cstdint>
#include <iosfwd>

#include <kernpick/buffer.hpp>
#include <kernpick/interfaces.hpp>
#include <kernpick/strided.hpp>

namespace kernpick {

// Cumulative sums or products along one axis. Those of integers are int64 unless they are told
// otherwise. It may run in place.
struct KERNPICK_API Scan {
  enum class Function { sum, product };

  Function function = Function::sum;
  Strided input{};
  std::int64_t axis = -1;
  bool reverse = false;  // from the last element to the first, as the sums' gradient runs
  Strided output{};
  DataType type = DataType::float32;

  struct ForwardArgs {
    Memory input{};
    Memory output{};
  };

  // These throw if the descriptor is not valid.
  [[nodiscard]] Axes output_sizes() const;
  [[nodiscard]] std::size_t output_bytes() const;

  bool operator==(const Scan&) const = default;
  static const detail::Signature& signature();
};

KERNPICK_API std::ostream& operator<<(std::ostream& out, const Scan& op);

}  // namespace kernpick
