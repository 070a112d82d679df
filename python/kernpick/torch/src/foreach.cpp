// Operations on lists of tensors. PyTorch's own loop over the list does the work, on bundles.
#include "bundles.hpp"
#include "kernels.hpp"

namespace kernpick::aten {
namespace {

void loop_over_lists(const c10::OperatorHandle& op, Values* stack) {
  op.callBoxedForDispatchKey(c10::DispatchKey::CompositeExplicitAutograd, *stack);
}

// A call's arguments that have something for each place.
struct Lists {
  explicit Lists(c10::ArrayRef<c10::IValue> arguments) {
    for (const c10::IValue& each : arguments) {
      if (each.isTensorList()) {
        tensors.push_back(each.toTensorVector());
      } else if (each.isList()) {
        scalars.push_back(each.to<std::vector<Scalar>>());
      } else if (each.isTensor() && each.toTensor().dim() > 0) {
        has_scalars_in_a_tensor = true;
      }
    }
  }

  // If not, PyTorch's loop takes them as they are, or says what is wrong.
  [[nodiscard]] bool can_be_bundled() const {
    const auto is_as_long = [&](const auto& list) { return list.size() == tensors.front().size(); };
    return !has_scalars_in_a_tensor && tensors.front().size() > 1 &&
           std::ranges::all_of(tensors, is_as_long) && std::ranges::all_of(scalars, is_as_long);
  }

  std::vector<Tensors> tensors;
  std::vector<std::vector<Scalar>> scalars;
  bool has_scalars_in_a_tensor = false;
};

// With lists of one.
Values arguments_for(const Bundle& bundle, Values arguments, const Lists& lists) {
  auto tensors = lists.tensors.begin();
  auto scalars = lists.scalars.begin();
  for (c10::IValue& each : arguments) {
    if (each.isTensorList()) {
      each = Tensors{bundle.joined(*tensors++)};
    } else if (each.isList()) {
      each = std::vector{(*scalars++)[bundle.places.front()]};
    }
  }
  return arguments;
}

// Gives each of the bundle's places a tensor of its own, from `make`, with its part of the whole.
template <class Make>
void hand_out(const Bundle& bundle, const Tensor& whole, Tensors& results, Make make) {
  for (const std::size_t place : bundle.places)
    results[place] = bundle.is_single() ? whole : make(place);
  bundle.split(whole, results);
}

void on_each_element(const c10::OperatorHandle& op, Values* stack) {
  const std::size_t count = op.schema().arguments().size();
  const Values arguments = torch::jit::last(*stack, count).vec();
  const Lists lists{arguments};
  if (!lists.can_be_bundled()) return loop_over_lists(op, stack);

  const Tensors& self = lists.tensors.front();
  const bool is_in_place = op.schema().returns().empty();
  Tensors results(self.size());
  for (const Bundle& bundle : bundles_of(lists.tensors, Padding::none, lists.scalars)) {
    Values call = arguments_for(bundle, arguments, lists);
    const c10::IValue first = call.front();
    loop_over_lists(op, &call);
    const Tensor whole = (is_in_place ? first : call.front()).toTensorList().get(0);
    if (is_in_place) {
      bundle.split(whole, self);
    } else {
      hand_out(bundle, whole, results,
               [&](std::size_t place) { return at::empty_like(self[place], whole.options()); });
    }
  }
  torch::jit::drop(*stack, count);
  if (!is_in_place) stack->emplace_back(std::move(results));
}

void norms(const c10::OperatorHandle& op, Values* stack) {
  const auto arguments = torch::jit::last(*stack, 3);
  const Tensors self = arguments[0].toTensorVector();
  const Scalar order = arguments[1].toScalar();
  const auto type = arguments[2].toOptional<ScalarType>();
  // Padding must leave a norm as it is, and the library cannot split float64.
  if (self.empty() || order.isComplex() || !(order.toDouble() > 0) ||
      (type && !is_supported(*type)))
    return loop_over_lists(op, stack);

  Tensors results(self.size());
  for (const Bundle& bundle : bundles_of({self}, Padding::to_equal_sizes)) {
    const Tensor joined = bundle.joined(self);
    const Tensor whole =
        bundle.is_single()
            ? at::linalg_vector_norm(joined, order, std::nullopt, false, type)
            : at::linalg_vector_norm(joined.view({-1, bundle.padded_size}), order, 1, false, type);
    hand_out(bundle.unpadded(), whole, results, [&](std::size_t) { return whole.new_empty({}); });
  }
  torch::jit::drop(*stack, 3);
  stack->emplace_back(std::move(results));
}

const Definitions foreach_kernels{[] {
  for (const char* name :
       {"abs",       "acos",      "add",     "addcdiv", "addcmul", "asin", "atan",       "ceil",
        "clamp_max", "clamp_min", "copy",    "cos",     "cosh",    "div",  "erf",        "erfc",
        "exp",       "expm1",     "floor",   "frac",    "lerp",    "log",  "log10",      "log1p",
        "log2",      "maximum",   "minimum", "mul",     "neg",     "pow",  "reciprocal", "round",
        "rsqrt",     "sigmoid",   "sign",    "sin",     "sinh",    "sqrt", "sub",        "tan",
        "tanh",      "trunc",     "zero"})
    define_on_the_stack(c10::str("_foreach_", name), on_each_element);
  define_on_the_stack("_foreach_norm", norms);
}};

}  // namespace
}  // namespace kernpick::aten
