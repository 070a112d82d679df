// The table of Pointwise's functions.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include <kernpick/ops/pointwise.hpp>

namespace kernpick::detail {

struct Formula {
  enum class Kind {
    short_one,  // those share a program
    test,       // the same, and its result is boolean
    long_one,
  };

  std::string_view name;
  int operands;
  Kind kind;
  // In OpenCL C, with kernels/strided/functions.cl; empty if it takes no such numbers.
  std::string_view of_reals, of_integers;

  [[nodiscard]] std::string_view text(bool integers) const {
    return integers ? of_integers : of_reals;
  }
};

const Formula& formula_of(Pointwise::Function function);
std::span<const std::string_view> function_names();

// The cases of a switch: for all functions, or for those that share a program with the given one.
std::string formula_cases(bool of_integers, const Formula* wanted = nullptr);

}  // namespace kernpick::detail
