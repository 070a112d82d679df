#pragma once

#include <cstddef>
#include <iosfwd>

#include <kernpick/buffer.hpp>
#include <kernpick/interfaces.hpp>
#include <kernpick/strided.hpp>

namespace kernpick {

// One number from all the elements along some axes. The output keeps those axes, with a size of 1.
struct KERNPICK_API Reduce {
  enum class Function {
    sum,  // of integers, it and the product are int64 unless they are told otherwise
    product,
    mean,
    max,  // NaN counts as both the largest and the smallest
    min,
    argmax,  // the first such element's row-major index within those axes, as int64
    argmin,
    norm1,
    norm2,
    norm_inf,
    sum_of_squares,
    any,  // boolean
    all,
  };

  Function function = Function::sum;
  Strided input{};
  Axes axes{};  // all, if they are left out; -1 is the last
  Strided output{};
  DataType type = DataType::float32;

  struct ForwardArgs {
    Memory input{};
    Memory output{};
  };

  // These throw if the descriptor is not valid.
  [[nodiscard]] Axes output_sizes() const;
  [[nodiscard]] std::size_t output_bytes() const;

  bool operator==(const Reduce&) const = default;
  static const detail::Signature& signature();
};

KERNPICK_API std::ostream& operator<<(std::ostream& out, const Reduce& op);

}  // namespace kernpick
