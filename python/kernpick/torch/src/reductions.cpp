// Reductions and cumulative sums.
#include <ATen/WrapDimUtilsMulti.h>

#include <cmath>

#include "kernels.hpp"

namespace kernpick::aten {
namespace {

using Reducing = Reduce::Function;
using OptionalType = std::optional<ScalarType>;

// Over all axes, if none is given.
Tensor reduce(Reducing function, const Tensor& self, const Ints& axes, bool keeps_axes,
              ScalarType type) {
  auto reduced = at::dim_list_to_bitset(axes, self.dim());
  if (axes.empty()) reduced.set();
  Reduce op{.function = function,
            .input = strided(self),
            .output = {.type = type_of(type)},
            .type = type_of(self.scalar_type())};
  Ints sizes;
  for (Index axis = 0; axis < self.dim(); ++axis) {
    if (reduced[axis]) op.axes.push_back(axis);
    if (!reduced[axis] || keeps_axes) sizes.push_back(reduced[axis] ? 1 : self.size(axis));
  }
  Tensor output = at::empty(sizes, self.options().dtype(type));
  run_on<Forward<Reduce>>(self, op, {memory(self), memory(output)});
  return output;
}

ScalarType type_of_sums(const Tensor& self, OptionalType asked, const Out& out) {
  if (asked) return *asked;
  return out.defined()                                  ? out.scalar_type()
         : at::isIntegralType(self.scalar_type(), true) ? at::kLong
                                                        : self.scalar_type();
}

// PyTorch converts before it adds. The library's own conversions do the same unless they lose
// something.
Tensor as_terms(const Tensor& self, ScalarType type) {
  return at::promote_types(self.scalar_type(), type) == type ? self : self.to(type);
}

Tensor add_up(Reducing function, const Tensor& self, const Ints& axes, bool keeps_axes,
              OptionalType asked, const Out& out) {
  const ScalarType type = type_of_sums(self, asked, out);
  require(function != Reducing::mean || at::isFloatingType(asked.value_or(self.scalar_type())));
  return reduce(function, as_terms(self, type), axes, keeps_axes, type);
}

Tensor scan(Scan::Function function, const Tensor& self, Index axis, OptionalType asked,
            const Out& out) {
  const ScalarType type = type_of_sums(self, asked, out);
  const Tensor input = as_terms(self, type);
  Tensor output = at::empty(self.sizes(), self.options().dtype(type));
  const Scan op{.function = function,
                .input = strided(input),
                .axis = at::maybe_wrap_dim(axis, self.dim()),
                .output = strided(output),
                .type = type_of(type)};
  run_on<Forward<Scan>>(self, op, {memory(input), memory(output)});
  return output;
}

Tensor vector_norm(const Tensor& given, const Scalar& order, const Ints& axes, bool keeps_axes,
                   OptionalType asked) {
  require(given.is_floating_point() && given.numel() > 0);
  const ScalarType type = asked.value_or(given.scalar_type());
  const Tensor self = as_terms(given, type);
  const double p = order.toDouble();
  if (p == 1 || p == 2 || p == INFINITY)
    return reduce(p == 1   ? Reducing::norm1
                  : p == 2 ? Reducing::norm2
                           : Reducing::norm_inf,
                  self, axes, keeps_axes, type);
  if (p == -INFINITY) return reduce(Reducing::min, self.abs(), axes, keeps_axes, type);
  if (p == 0) return reduce(Reducing::sum, self != 0, axes, keeps_axes, type);
  return widened(self).abs().pow(p).sum(axes, keeps_axes).pow(1 / p).to(type);
}

Values variance_and_mean(const Tensor& self, const Ints& axes,
                         const std::optional<Scalar>& correction, bool keeps_axes,
                         bool takes_root) {
  std::ignore = layer_type({self});
  const Tensor mean = reduce(Reducing::mean, self, axes, true, at::kFloat);
  const Tensor squares =
      reduce(Reducing::sum_of_squares, widened(self) - mean, axes, keeps_axes, at::kFloat);
  const Index terms = self.numel() / mean.numel();
  const Tensor variance =
      squares / std::max(static_cast<double>(terms) - correction.value_or(1).toDouble(), 0.0);
  return {(takes_root ? variance.sqrt() : variance).to(self.scalar_type()),
          mean.view_as(variance).to(self.scalar_type())};
}

void define_extreme(const std::string& name, Reducing function, Reducing finds_index) {
  define(name,
         [=](const Tensor& self) { return reduce(function, self, {}, false, self.scalar_type()); });
  define("a" + name, [=](const Tensor& self, const Ints& axes, bool keeps_axes) {
    return reduce(function, self, axes, keeps_axes, self.scalar_type());
  });
  define("arg" + name, [=](const Tensor& self, const Ints& axis, bool keeps_axes) {
    return reduce(finds_index, self, axis, keeps_axes, at::kLong);
  });
  define(name, [=](const Tensor& self, const Ints& axis, bool keeps_axes) -> Values {
    return {reduce(function, self, axis, keeps_axes, self.scalar_type()),
            reduce(finds_index, self, axis, keeps_axes, at::kLong)};
  });
}

void define_test(std::string_view name, Reducing function) {
  const auto test = [=](const Tensor& self, const Ints& axes, bool keeps_axes) {
    return reduce(function, self, axes, keeps_axes,
                  self.scalar_type() == at::kByte ? at::kByte : at::kBool);
  };
  define(name, [=](const Tensor& self) { return test(self, {}, false); });
  define(name, [=](const Tensor& self, const c10::IValue& axes, bool keeps_axes) {
    const Ints listed = unboxing::take<Ints>(axes);
    return listed.empty() && !axes.isNone() ? self != 0 : test(self, listed, keeps_axes);
  });
}

const Definitions reduction_kernels{[] {
  for (const auto& [name, each] :
       {std::pair{"sum", Reducing::sum}, {"mean", Reducing::mean}, {"prod", Reducing::product}})
    define(name, [function = each](const Tensor& self, const Ints& axes, bool keeps_axes,
                                   OptionalType type, const Out& out) {
      return add_up(function, self, axes, keeps_axes, type, out);
    });
  define("prod", [](const Tensor& self, OptionalType type) {
    return add_up(Reducing::product, self, {}, false, type, {});
  });
  define("nansum", [](const Tensor& self, const Ints& axes, bool keeps_axes, OptionalType type,
                      const Out& out) {
    return add_up(Reducing::sum, self.masked_fill(self.isnan(), 0), axes, keeps_axes, type, out);
  });
  define("count_nonzero", [](const Tensor& self, const Ints& axes) {
    return reduce(Reducing::sum, self != 0, axes, false, at::kLong);
  });
  define("trace",
         [](const Tensor& self) { return require(self.dim() == 2), self.diagonal().sum(); });
  define("cumsum", [](const Tensor& self, Index axis, OptionalType type, const Out& out) {
    return scan(Scan::Function::sum, self, axis, type, out);
  });
  define("cumprod", [](const Tensor& self, Index axis, OptionalType type, const Out& out) {
    return scan(Scan::Function::product, self, axis, type, out);
  });

  define_extreme("max", Reducing::max, Reducing::argmax);
  define_extreme("min", Reducing::min, Reducing::argmin);
  define("aminmax", [](const Tensor& self, const Ints& axes, bool keeps_axes) -> Values {
    return {self.amin(axes, keeps_axes), self.amax(axes, keeps_axes)};
  });
  define_test("any", Reducing::any);
  define_test("all", Reducing::all);
  define("equal", [](const Tensor& a, const Tensor& b) {
    return a.sizes() == b.sizes() && (a == b).all().item().toBool();
  });
  define("_assert_async", [](const Tensor& self) { at::_assert_async(self.cpu()); });
  define("_assert_async", [](const Tensor& self, const std::string& message) {
    at::_assert_async(self.cpu(), message);
  });

  define("linalg_vector_norm", vector_norm);
  define("norm", [](const Tensor& self, const std::optional<Scalar>& order, const Ints& axes,
                    bool keeps_axes) {
    return vector_norm(self, order.value_or(2), axes, keeps_axes, {});
  });
  define("norm", [](const Tensor& self, const std::optional<Scalar>& order, const Ints& axes,
                    bool keeps_axes, ScalarType type) {
    return vector_norm(self, order.value_or(2), axes, keeps_axes, type);
  });
  for (const std::string name : {"var", "std"}) {
    const auto both = [takes_root = name == "std"](const Tensor& self, const Ints& axes,
                                                   const std::optional<Scalar>& correction,
                                                   bool keeps_axes) {
      return variance_and_mean(self, axes, correction, keeps_axes, takes_root);
    };
    define(name + "_mean", both);
    define(name,
           [both](const Tensor& self, const Ints& axes, const std::optional<Scalar>& correction,
                  bool keeps_axes) { return both(self, axes, correction, keeps_axes).front(); });
  }
}};

}  // namespace
}  // namespace kernpick::aten
