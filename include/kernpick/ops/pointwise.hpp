#pragma once

#include <cstddef>
#include <iosfwd>

#include <kernpick/buffer.hpp>
#include <kernpick/interfaces.hpp>
#include <kernpick/strided.hpp>

namespace kernpick {

// output = function(a, b, c) for each element, as PyTorch defines the function. An operand that has
// no sizes is the call's constant. The arithmetic is in float32 if any type is a floating-point
// one, and otherwise in int64. It may run in place.
struct KERNPICK_API Pointwise {
  // clang-format off
  enum class Function {
    copy,  // which also casts, fills and rearranges
    negate, abs, sign, floor, ceil, round, trunc, reciprocal, sqrt, rsqrt,
    add, subtract,  // a + alpha * b, a - alpha * b
    multiply, divide, minimum, maximum,
    clamp,  // a, held between b and c
    lerp,  // from a to b, by the share c
    add_product, add_quotient,  // a + alpha * b * c, a + alpha * b / c
    where,  // b where a holds, else c. Unless it is told otherwise, a is boolean
    // Unless it is told otherwise, the output of these is boolean.
    equal, not_equal, less, less_equal, greater, greater_equal, is_nan, is_inf,
    logical_not, logical_and, logical_or, logical_xor,
    bitwise_not, bitwise_and, bitwise_or, bitwise_xor, shift_left, shift_right,
    floor_divide, trunc_divide, remainder, fmod,  // of integers, a division by 0 gives 0
    pow, exp, exp2, expm1, log, log2, log10, log1p, sigmoid, erf, erfc,
    sin, cos, tan, asin, acos, atan, atan2, sinh, cosh, tanh, asinh, acosh, atanh, erfinv,
  };
  // clang-format on

  Function function = Function::copy;
  Strided a{}, b{}, c{};
  Strided output{};  // the inputs broadcast to its sizes, if it has any
  DataType type = DataType::float32;

  struct ForwardArgs {
    Memory a{}, b{}, c{};
    Memory output{};
    Constant a_value = 0, b_value = 0, c_value = 0;
    Constant alpha = 1;
  };

  // These throw if the descriptor is not valid.
  [[nodiscard]] Axes output_sizes() const;
  [[nodiscard]] std::size_t output_bytes() const;

  bool operator==(const Pointwise&) const = default;
  static const detail::Signature& signature();
};

KERNPICK_API std::ostream& operator<<(std::ostream& out, const Pointwise& op);

}  // namespace kernpick
