// What the operations on tensors of any shape have in common.
#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <vector>

#include <kernpick/data_type.hpp>

namespace kernpick {

// A number for each of at most eight axes, the outermost first. In a problem's text it is 2x3x4.
using Axes = std::vector<std::int64_t>;

// Where a tensor's elements lie. Inputs broadcast as they do in NumPy and PyTorch.
struct Strided {
  Axes sizes{};                    // a result's follow from the inputs, if they are left out
  Axes strides{};                  // in elements, and 0 or more; row-major if they are left out
  std::optional<DataType> type{};  // else the descriptor's

  bool operator==(const Strided&) const = default;
};

// A number that a call gives in place of a tensor. Integers keep all of their 64 bits.
struct Constant {
  template <std::integral Integer>
  constexpr Constant(Integer value)
      : real(static_cast<float>(value)), integer(static_cast<std::int64_t>(value)) {}
  template <std::floating_point Real>
  constexpr Constant(Real value)
      : real(static_cast<float>(value)),
        integer(value > -0x1p63 && value < 0x1p63 ? static_cast<std::int64_t>(value) : 0) {}

  float real;
  std::int64_t integer;
};

}  // namespace kernpick
