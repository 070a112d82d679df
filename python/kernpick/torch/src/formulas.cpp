// Rarer functions of each element, as a few steps of Pointwise. In 16 bits the steps are in
// float32.
#include <ATen/native/TypeProperties.h>

#include <cmath>
#include <numbers>

#include "pointwise.hpp"

namespace kernpick::aten {
namespace {

// The formula is given floating-point tensors, and its result is rounded once.
template <class... Parameters>
void define_formula(std::string_view name, Tensor (*formula)(Parameters...)) {
  define(name, [formula](Parameters... given) {
    at::native::ResultTypeState types;
    const auto prepared = [&]<class Value>(const Value& value) -> Value {
      if constexpr (std::is_same_v<Value, Tensor>) {
        types = at::native::update_result_type_state(value, types);
        return value.is_cpu() ? value
                              : value.to(at::promote_types(value.scalar_type(), at::kFloat));
      } else {
        return value;
      }
    };
    const Tensor result = formula(prepared(given)...);
    const ScalarType type = at::native::result_type(types);
    return at::isFloatingType(type) ? result.to(type) : result;
  });
}

Tensor soft_plus(const Tensor& x) { return x.clamp_min(0) + x.abs().neg().exp().log1p(); }

// Equal infinities have no difference.
Tensor add_as_logarithms(const Tensor& a, const Tensor& b) {
  return at::where(a.isinf() & (a == b), a, at::maximum(a, b) + (a - b).abs().neg().exp().log1p());
}

Tensor times_logarithm(const Tensor& factor, const Tensor& logarithm, const Tensor& of) {
  return at::where((factor == 0) & ~of.isnan(), 0, factor * logarithm);
}

Tensor sign_bit(const Tensor& x) {
  return x.is_floating_point() ? x.to(at::kFloat).view(at::kInt) < 0 : x < 0;
}

void define_more_activations() {
  using X = const Tensor&;
  using S = const Scalar&;
  define_formula(
      "softplus", +[](X x, S beta, S threshold) {
        return at::where(x * beta > threshold, x, soft_plus(x * beta) / beta);
      });
  define_formula(
      "softplus_backward", +[](X grad_output, X x, S beta, S threshold) {
        return at::where(x * beta > threshold, grad_output, grad_output * (x * beta).sigmoid());
      });
  define_formula(
      "mish", +[](X x) { return x * soft_plus(x).tanh(); });
  define_formula(
      "mish_backward", +[](X grad_output, X x) {
        const Tensor gate = soft_plus(x).tanh();
        return grad_output * (gate + x * x.sigmoid() * (1 - gate * gate));
      });
  define_formula(
      "hardshrink", +[](X x, S bound) { return x.masked_fill(x.abs() <= bound, 0); });
  define_formula(
      "softshrink", +[](X x, S bound) {
        require(bound.toDouble() >= 0);
        return x - x.clamp(-bound, bound);
      });
  for (const char* name : {"hardshrink_backward", "softshrink_backward"})
    define_formula(
        name,
        +[](X grad_output, X x, S bound) { return grad_output.masked_fill(x.abs() <= bound, 0); });
  define_formula(
      "glu", +[](X x, Index axis) {
        require(x.dim() > 0 && x.size(axis) % 2 == 0 && x.numel() > 0);
        const auto halves = x.chunk(2, axis);
        return halves[0] * halves[1].sigmoid();
      });
  define_formula(
      "glu_backward", +[](X grad_output, X x, Index axis) {
        const auto halves = x.chunk(2, axis);
        const Tensor gate = halves[1].sigmoid();
        return at::cat({grad_output * gate, at::sigmoid_backward(grad_output * halves[0], gate)},
                       axis);
      });
  define("log_sigmoid_forward", [](X x) -> Values {
    return {soft_plus(widened(x).neg()).neg().to(x.scalar_type()), x.new_empty({0})};
  });
  define_formula(
      "log_sigmoid_backward",
      +[](X grad_output, X x, X /*buffer*/) { return grad_output * x.neg().sigmoid(); });
  define("_prelu_kernel", [](X x, X slope) { return at::where(x > 0, x, x * slope); });
  define("_prelu_kernel_backward", [](X grad_output, X x, X slope) -> Values {
    return {at::where(x > 0, grad_output, grad_output * slope),
            at::where(x > 0, 0, grad_output * x)};
  });
}

void define_more_arithmetic() {
  using X = const Tensor&;
  define_formula(
      "hypot", +[](X a, X b) {
        const Tensor larger = at::maximum(a.abs(), b.abs()),
                     ratio = at::minimum(a.abs(), b.abs()) / larger;
        return at::where(a.isinf() | b.isinf(), INFINITY,
                         at::where(larger == 0, 0, larger * (1 + ratio * ratio).sqrt()));
      });
  define_formula("logaddexp", add_as_logarithms);
  define_formula(
      "logaddexp2", +[](X a, X b) {
        return add_as_logarithms(a * std::numbers::ln2, b * std::numbers::ln2) / std::numbers::ln2;
      });
  define_formula(
      "xlogy", +[](X a, X b) { return times_logarithm(a, b.log(), b); });
  define_formula(
      "special_xlog1py", +[](X a, X b) { return times_logarithm(a, b.log1p(), b); });
  define_formula(
      "special_entr",
      +[](X x) { return at::where(x < 0, -INFINITY, times_logarithm(x, x.log(), x).neg()); });
  define_formula(
      "sinc", +[](X x) {
        return at::where(x == 0, 1, (x * std::numbers::pi).sin() / (x * std::numbers::pi));
      });
  define_formula(
      "copysign", +[](X a, X b) { return at::where(sign_bit(b), a.abs().neg(), a.abs()); });
  define_formula(
      "angle", +[](X x) {
        require(!x.is_complex());
        return at::where(x.isnan(), x, (x < 0) * std::numbers::pi);
      });
  define_formula(
      "logit", +[](X given, std::optional<double> margin) {
        const Tensor x = margin && *margin >= 0
                             ? at::where(given < *margin, *margin, given.clamp_max(1 - *margin))
                             : given;
        return (x / (1 - x)).log();
      });
  define_formula(
      "logit_backward", +[](X grad_output, X x, std::optional<double> margin) {
        const double least = std::max(margin.value_or(0), 0.0);
        return at::where((x < least) | (x > 1 - least), margin ? 0 : NAN,
                         grad_output / (x * (1 - x)));
      });
  define_formula(
      "round", +[](X x, Index decimals) {
        const double shift = std::pow(10.0, std::abs(decimals));
        return decimals < 0 ? (x / shift).round() * shift : (x * shift).round() / shift;
      });
  define("frac", [](X x) { return x - x.trunc(); });
  define("fmax", [](X a, X b) { return at::where((a >= b) | b.isnan(), a, b); });
  define("fmin", [](X a, X b) { return at::where((a <= b) | b.isnan(), a, b); });
  define("heaviside", [](X x, X at_zero) { return at::where(x == 0, at_zero, x > 0); });
  define("signbit", [](X x) { return std::ignore = type_of(x.scalar_type()), sign_bit(x); });
  define("isposinf", [](X x) { return x == INFINITY; });
  define("isneginf", [](X x) { return x == -INFINITY; });
  define("nan_to_num", [](X x, std::optional<double> for_nan, std::optional<double> most,
                          std::optional<double> least) {
    if (!x.is_floating_point()) return require(!x.is_complex()), x.clone();
    const double largest = AT_DISPATCH_FLOATING_TYPES_AND2(
        at::kHalf, at::kBFloat16, x.scalar_type(), "nan_to_num",
        [] { return static_cast<double>(std::numeric_limits<scalar_t>::max()); });
    return x.masked_fill(x.isnan(), for_nan.value_or(0))
        .masked_fill_(x == INFINITY, most.value_or(largest))
        .masked_fill_(x == -INFINITY, least.value_or(-largest));
  });
}

const Definitions formula_kernels{[] {
  define_more_activations();
  define_more_arithmetic();
}};

}  // namespace
}  // namespace kernpick::aten
