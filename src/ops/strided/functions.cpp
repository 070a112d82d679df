#include "ops/strided/functions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace kernpick::detail {
namespace {

using enum Formula::Kind;

constexpr Formula of_any(std::string_view name, int operands, Formula::Kind kind,
                         std::string_view text) {
  return {name, operands, kind, text, text};
}

// In the order of Pointwise::Function.
constexpr std::array formulas{
    of_any("copy", 1, short_one, "a"),
    of_any("negate", 1, short_one, "-a"),
    Formula{"abs", 1, short_one, "fabs(a)", "a < 0 ? -a : a"},
    of_any("sign", 1, short_one, "truth(a > 0) - truth(a < 0)"),
    Formula{"floor", 1, short_one, "floor(a)", "a"},
    Formula{"ceil", 1, short_one, "ceil(a)", "a"},
    Formula{"round", 1, short_one, "rint(a)", "a"},
    Formula{"trunc", 1, short_one, "trunc(a)", "a"},
    Formula{"reciprocal", 1, short_one, "1 / a", ""},
    Formula{"sqrt", 1, short_one, "sqrt(a)", ""},
    Formula{"rsqrt", 1, short_one, "rsqrt(a)", ""},
    of_any("add", 2, short_one, "a + alpha * b"),
    of_any("subtract", 2, short_one, "a - alpha * b"),
    of_any("multiply", 2, short_one, "a * b"),
    Formula{"divide", 2, short_one, "a / b", ""},
    of_any("minimum", 2, short_one, "lesser(a, b)"),
    of_any("maximum", 2, short_one, "greater(a, b)"),
    of_any("clamp", 3, short_one, "lesser(greater(a, b), c)"),
    Formula{"lerp", 3, short_one, "fabs(c) < 0.5f ? a + c * (b - a) : b - (1 - c) * (b - a)", ""},
    of_any("add_product", 3, short_one, "a + alpha * b * c"),
    Formula{"add_quotient", 3, short_one, "a + alpha * b / c", ""},
    of_any("where", 3, short_one, "a != 0 ? b : c"),
    of_any("equal", 2, test, "truth(a == b)"),
    of_any("not_equal", 2, test, "truth(a != b)"),
    of_any("less", 2, test, "truth(a < b)"),
    of_any("less_equal", 2, test, "truth(a <= b)"),
    of_any("greater", 2, test, "truth(a > b)"),
    of_any("greater_equal", 2, test, "truth(a >= b)"),
    Formula{"is_nan", 1, test, "truth(isnan(a))", "0"},
    Formula{"is_inf", 1, test, "truth(isinf(a))", "0"},
    of_any("logical_not", 1, test, "truth(a == 0)"),
    of_any("logical_and", 2, test, "truth(a != 0 && b != 0)"),
    of_any("logical_or", 2, test, "truth(a != 0 || b != 0)"),
    of_any("logical_xor", 2, test, "truth((a != 0) != (b != 0))"),
    Formula{"bitwise_not", 1, short_one, "", "~a"},
    Formula{"bitwise_and", 2, short_one, "", "a & b"},
    Formula{"bitwise_or", 2, short_one, "", "a | b"},
    Formula{"bitwise_xor", 2, short_one, "", "a ^ b"},
    Formula{"shift_left", 2, short_one, "", "(b & ~63) == 0 ? a << b : (Values)0"},
    Formula{"shift_right", 2, short_one, "", "a >> ((b & ~63) == 0 ? b : (Values)63)"},
    of_any("floor_divide", 2, long_one, "floored_quotient(a, b)"),
    of_any("trunc_divide", 2, long_one, "truncated_quotient(a, b)"),
    of_any("remainder", 2, long_one, "floored_modulus(a, b)"),
    of_any("fmod", 2, long_one, "modulus(a, b)"),
    Formula{"pow", 2, long_one, "pow(a, b)", "power(a, b)"},
    Formula{"exp", 1, long_one, "exp(a)", ""},
    Formula{"exp2", 1, long_one, "exp2(a)", ""},
    Formula{"expm1", 1, long_one, "expm1(a)", ""},
    Formula{"log", 1, long_one, "log(a)", ""},
    Formula{"log2", 1, long_one, "log2(a)", ""},
    Formula{"log10", 1, long_one, "log10(a)", ""},
    Formula{"log1p", 1, long_one, "log1p(a)", ""},
    Formula{"sigmoid", 1, long_one, "1 / (1 + exp(-a))", ""},
    Formula{"erf", 1, long_one, "erf(a)", ""},
    Formula{"erfc", 1, long_one, "erfc(a)", ""},
    Formula{"sin", 1, long_one, "sin(a)", ""},
    Formula{"cos", 1, long_one, "cos(a)", ""},
    Formula{"tan", 1, long_one, "tan(a)", ""},
    Formula{"asin", 1, long_one, "asin(a)", ""},
    Formula{"acos", 1, long_one, "acos(a)", ""},
    Formula{"atan", 1, long_one, "atan(a)", ""},
    Formula{"atan2", 2, long_one, "atan2(a, b)", ""},
    Formula{"sinh", 1, long_one, "sinh(a)", ""},
    Formula{"cosh", 1, long_one, "cosh(a)", ""},
    Formula{"tanh", 1, long_one, "tanh(a)", ""},
    Formula{"asinh", 1, long_one, "asinh(a)", ""},
    Formula{"acosh", 1, long_one, "acosh(a)", ""},
    Formula{"atanh", 1, long_one, "atanh(a)", ""},
    Formula{"erfinv", 1, long_one, "inverse_erf(a)", ""},
};
static_assert(formulas[static_cast<std::size_t>(Pointwise::Function::erfinv)].name == "erfinv");

}  // namespace

const Formula& formula_of(Pointwise::Function function) {
  return formulas.at(static_cast<std::size_t>(function));
}

std::span<const std::string_view> function_names() {
  static constexpr auto names = [] {
    std::array<std::string_view, formulas.size()> all;
    std::ranges::transform(formulas, all.begin(), &Formula::name);
    return all;
  }();
  return names;
}

std::string formula_cases(bool of_integers, const Formula* wanted) {
  std::string cases;
  for (const Formula& each : formulas) {
    const bool shares =
        wanted == nullptr || &each == wanted || (each.kind != long_one && wanted->kind != long_one);
    if (shares && !each.text(of_integers).empty())
      cases += fmt::format("case {}: return {}; ", &each - formulas.data(), each.text(of_integers));
  }
  return cases;
}

}  // namespace kernpick::detail
