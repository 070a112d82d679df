// The operations that are one function of Pointwise.
#include "pointwise.hpp"

#include <ATen/ExpandUtils.h>
#include <ATen/MemoryOverlap.h>
#include <ATen/ScalarOps.h>
#include <ATen/native/TypeProperties.h>

namespace kernpick::aten {
namespace {

using Function = Pointwise::Function;

bool is_constant(const Tensor& operand) { return operand.is_cpu() && operand.dim() == 0; }

Constant constant_of(const Scalar& number) {
  require(!number.isComplex(), "it has a complex number");
  return number.isFloatingPoint() ? Constant{number.toDouble()} : Constant{number.toLong()};
}

Tensor number(const Scalar& value) { return at::native::wrapped_scalar_tensor(value); }

// How the result's type follows from the one that the operands are promoted to.
enum class Rule { same, arithmetic, integral, floating, floating_only, comparison };

Tensor compute(Function function, Rule rule, Operands operands, const Out& out,
               const Scalar& alpha = 1) {
  ScalarType type = promoted_type(operands);
  const bool is_floating = at::isFloatingType(type);
  require(rule == Rule::arithmetic ? type != at::kBool
          : rule == Rule::integral ? !is_floating
                                   : rule != Rule::floating_only || is_floating);
  if (rule == Rule::floating && !is_floating) type = at::get_default_dtype_as_scalartype();
  require(at::isFloatingType(type) || !alpha.isFloatingPoint());
  Tensor output = output_for(operands, rule == Rule::comparison ? at::kBool : type, out);
  apply(function, operands, type, output, alpha);
  return output;
}

struct Entry {
  std::string_view name;
  Function function;
};

void define_unary(Rule rule, std::initializer_list<Entry> entries) {
  for (const Entry& entry : entries)
    define(entry.name, [rule, function = entry.function](const Tensor& a, const Out& out) {
      return compute(function, rule, {a}, out);
    });
}

void define_binary(Rule rule, std::initializer_list<Entry> entries) {
  for (const Entry& entry : entries)
    define(entry.name,
           [rule, function = entry.function](const Tensor& a, const Tensor& b, const Out& out) {
             return compute(function, rule, {a, b}, out);
           });
}

// A number is compared as the tensor would hold it.
void define_comparisons(std::initializer_list<Entry> entries) {
  for (const Entry& entry : entries) {
    define(entry.name,
           [function = entry.function](const Tensor& a, const Tensor& b, const Out& out) {
             const ScalarType type = promoted_type({a, b});
             const auto rounded = [&](const Tensor& each) {
               return at::isReducedFloatingType(type) ? each.to(type) : each;
             };
             return compute(function, Rule::comparison, {rounded(a), rounded(b)}, out);
           });
  }
}

Tensor fill_with(const Tensor& self, const Tensor& value) {
  require(value.dim() == 0);
  if (self.numel() == 0) return self;
  // It may write one place many times.
  Tensor places = self;
  for (Index axis = 0; axis < self.dim(); ++axis) {
    if (self.stride(axis) == 0) places = places.narrow(axis, 0, 1);
  }
  if (!is_constant(value) || !is_supported(self.scalar_type())) {
    places.copy_(value.to(self.device(), self.scalar_type()));
  } else {
    apply(Function::copy, {at::scalar_tensor(value.item(), self.scalar_type())}, self.scalar_type(),
          places);
  }
  return self;
}

Tensor power(const Tensor& base, const Tensor& exponent, const Out& out) {
  if (is_constant(exponent) && !exponent.is_complex() &&
      promoted_type({base, exponent}) == base.scalar_type()) {
    const double given = exponent.item().toDouble();
    require(given >= 0 || base.is_floating_point());
    if (given == 2) return compute(Function::multiply, Rule::same, {base, base}, out);
    if (given == 0.5 || given == -0.5)
      return compute(given > 0 ? Function::sqrt : Function::rsqrt, Rule::floating, {base}, out);
  }
  return compute(Function::pow, Rule::arithmetic, {base, exponent}, out);
}

Tensor divide_rounding(const Tensor& a, const Tensor& b, const std::optional<std::string>& mode,
                       const Out& out) {
  if (!mode) return compute(Function::divide, Rule::floating, {a, b}, out);
  require(mode == "floor" || mode == "trunc");
  return compute(mode == "floor" ? Function::floor_divide : Function::trunc_divide,
                 Rule::arithmetic, {a, b}, out);
}

Tensor clamp_between(const Tensor& self, const Tensor& least, const Tensor& most, const Out& out) {
  require(least.defined() || most.defined());
  if (!most.defined()) return compute(Function::maximum, Rule::same, {self, least}, out);
  if (!least.defined()) return compute(Function::minimum, Rule::same, {self, most}, out);
  return compute(Function::clamp, Rule::same, {self, least, most}, out);
}

Tensor choose(const Tensor& condition, const Tensor& a, const Tensor& b, const Out& out) {
  require(condition.scalar_type() == at::kBool);
  const ScalarType type = promoted_type({a, b});
  Tensor output = output_for({condition, a, b}, type, out);
  apply(Function::where, {condition, a, b}, type, output);
  return output;
}

const Definitions pointwise_kernels{[] {
  using enum Function;
  define_unary(Rule::arithmetic, {{"neg", negate},
                                  {"abs", abs},
                                  {"floor", floor},
                                  {"ceil", ceil},
                                  {"round", round},
                                  {"trunc", trunc}});
  define_unary(Rule::same, {{"sign", sign}, {"sgn", sign}});
  define("bitwise_not", [](const Tensor& a, const Out& out) {
    return compute(a.scalar_type() == at::kBool ? logical_not : bitwise_not, Rule::integral, {a},
                   out);
  });
  define_unary(Rule::comparison,
               {{"isnan", is_nan}, {"isinf", is_inf}, {"logical_not", logical_not}});
  define_unary(Rule::floating, {{"reciprocal", reciprocal},
                                {"sqrt", sqrt},
                                {"rsqrt", rsqrt},
                                {"exp", exp},
                                {"exp2", exp2},
                                {"expm1", expm1},
                                {"log", log},
                                {"log2", log2},
                                {"log10", log10},
                                {"log1p", log1p},
                                {"sigmoid", sigmoid},
                                {"erf", erf},
                                {"erfc", erfc},
                                {"erfinv", erfinv},
                                {"sin", sin},
                                {"cos", cos},
                                {"tan", tan},
                                {"asin", asin},
                                {"acos", acos},
                                {"atan", atan},
                                {"sinh", sinh},
                                {"cosh", cosh},
                                {"tanh", tanh},
                                {"asinh", asinh},
                                {"acosh", acosh},
                                {"atanh", atanh}});
  define_binary(Rule::same, {{"mul", multiply},
                             {"minimum", minimum},
                             {"maximum", maximum},
                             {"clamp_max", minimum},
                             {"clamp_min", maximum}});
  define_binary(Rule::arithmetic,
                {{"floor_divide", floor_divide}, {"remainder", remainder}, {"fmod", fmod}});
  define_binary(Rule::floating, {{"div", divide}, {"atan2", atan2}});
  define_binary(Rule::integral, {{"bitwise_and", bitwise_and},
                                 {"bitwise_or", bitwise_or},
                                 {"bitwise_xor", bitwise_xor},
                                 {"bitwise_left_shift", shift_left},
                                 {"bitwise_right_shift", shift_right},
                                 {"__lshift__", shift_left},
                                 {"__rshift__", shift_right}});
  define_binary(
      Rule::comparison,
      {{"logical_and", logical_and}, {"logical_or", logical_or}, {"logical_xor", logical_xor}});
  define_comparisons({{"eq", equal},
                      {"ne", not_equal},
                      {"lt", less},
                      {"le", less_equal},
                      {"gt", greater},
                      {"ge", greater_equal}});

  define("add", [](const Tensor& a, const Tensor& b, const Scalar& alpha, const Out& out) {
    return compute(add, Rule::same, {a, b}, out, alpha);
  });
  define("sub", [](const Tensor& a, const Tensor& b, const Scalar& alpha, const Out& out) {
    require(a.scalar_type() != at::kBool && b.scalar_type() != at::kBool);
    return compute(subtract, Rule::same, {a, b}, out, alpha);
  });
  define("rsub",
         [](const Tensor& a, const Tensor& b, const Scalar& alpha) { return b.sub(a, alpha); });
  define("addcmul", [](const Tensor& a, const Tensor& b, const Tensor& c, const Scalar& alpha,
                       const Out& out) {
    return compute(add_product, Rule::arithmetic, {a, b, c}, out, alpha);
  });
  define("addcdiv", [](const Tensor& a, const Tensor& b, const Tensor& c, const Scalar& alpha,
                       const Out& out) {
    return compute(add_quotient, Rule::floating_only, {a, b, c}, out, alpha);
  });
  define("lerp", [](const Tensor& a, const Tensor& b, const Tensor& share, const Out& out) {
    return compute(lerp, Rule::floating_only, {a, b, share}, out);
  });
  define("div", divide_rounding);
  define("pow", power);
  define("clamp", clamp_between);
  define("where", choose);
  define("fill_", fill_with);
  define("zero_", [](const Tensor& self) { return fill_with(self, number(0)); });
  define("masked_fill_",
         [](const Tensor& self, const Tensor& mask, const Tensor& value, const Out& out) {
           require(value.dim() == 0);
           return choose(mask,
                         is_constant(value) ? at::scalar_tensor(value.item(), self.scalar_type())
                                            : value.to(self.scalar_type()),
                         self, out);
         });
}};

}  // namespace

ScalarType promoted_type(Operands operands) {
  at::native::ResultTypeState state;
  for (const Tensor& each : operands) state = at::native::update_result_type_state(each, state);
  return at::native::result_type(state);
}

Tensor output_for(Operands operands, ScalarType type, const Out& out) {
  at::DimVector sizes;
  for (const Tensor& each : operands) sizes = at::infer_size_dimvector(sizes, each.sizes());
  const Tensor* model =
      std::ranges::find_if(operands, [](const Tensor& each) { return each.is_privateuseone(); });
  require(model != operands.end());
  if (out.defined() && out.sizes() == at::IntArrayRef{sizes} && out.device() == model->device() &&
      (out.scalar_type() == type || (out.is_floating_point() && at::isFloatingType(type)))) {
    at::assert_no_internal_overlap(out);
    return out;
  }
  const at::TensorOptions options = model->options().dtype(type);
  for (const Tensor& each : operands) {
    if (each.sizes() != at::IntArrayRef{sizes} ||
        at::has_internal_overlap(each) == at::MemOverlap::Yes)
      continue;
    return each.is_contiguous()
               ? at::empty(sizes, options)
               : at::empty_strided(sizes, at::infer_dense_strides(sizes, each.strides()), options);
  }
  return at::empty(sizes, options);
}

void apply(Function function, Operands operands, ScalarType type, const Tensor& output,
           const Scalar& alpha) {
  Pointwise op{.function = function, .output = strided(output), .type = type_of(type)};
  if (output.numel() == 0) return;
  Pointwise::ForwardArgs args{.output = memory(output), .alpha = constant_of(alpha)};
  const std::array places{std::tie(op.a, args.a, args.a_value),
                          std::tie(op.b, args.b, args.b_value),
                          std::tie(op.c, args.c, args.c_value)};
  std::vector<Tensor> copies;
  for (const auto* place = places.begin(); const Tensor& operand : operands) {
    const auto& [layout, start, constant] = *place++;
    if (is_constant(operand)) {
      constant = constant_of(operand.item());
      continue;
    }
    const bool is_in_place =
        operand.const_data_ptr() == output.const_data_ptr() && strided(operand) == op.output;
    const Tensor& input = !is_in_place && may_overlap(operand, output)
                              ? copies.emplace_back(operand.clone())
                              : operand;
    layout = strided(input);
    start = memory(input);
  }
  run_on<Forward<Pointwise>>(output, op, args);
}

}  // namespace kernpick::aten
