// How a function becomes the kernel of an operation of ATen, in all of its forms.
#pragma once

#include <ATen/core/dispatch/Dispatcher.h>

#include <functional>
#include <string_view>

#include "tensors.hpp"

namespace kernpick::aten {

using Values = torch::jit::Stack;

// Where the caller wants the result: the tensor itself if it is in place. It is undefined in the
// plain form. A kernel may take it as its last parameter, and write there to save a copy.
struct Out : Tensor {};

namespace unboxing {

template <class Parameter>
Parameter take(const c10::IValue& value) {
  return value.to<Parameter>();
}
// None is an undefined tensor, and a number is one that counts for little in a result's type.
template <>
Tensor take(const c10::IValue& value);
template <>
inline float take(const c10::IValue& value) {
  return static_cast<float>(value.toDouble());
}
template <>
inline c10::IValue take(const c10::IValue& value) {
  return value;
}
// None is an empty list, and a number a list of one.
template <>
Ints take(const c10::IValue& value);

template <class... Parameters>
constexpr std::size_t count = (std::size_t{0} + ... +
                               !std::is_same_v<std::decay_t<Parameters>, Out>);

template <class Parameter>
Parameter parameter(const c10::IValue* arguments, std::size_t index, const Out& out) {
  if constexpr (std::is_same_v<Parameter, Out>) {
    return out;
  } else {
    return take<Parameter>(arguments[index]);
  }
}

using Kernel = std::function<Values(const c10::IValue* arguments, const Out& out)>;
void define(std::string_view name, std::size_t count, const Kernel& kernel);

template <class Function, class Result, class... Parameters>
void define(std::string_view name, Function function,
            std::function<Result(Parameters...)>* /*type*/) {
  define(name, count<Parameters...>, [function](const c10::IValue* arguments, const Out& out) {
    return [&]<std::size_t... index>(std::index_sequence<index...>)->Values {
      const auto call = [&] {
        return function(parameter<std::decay_t<Parameters>>(arguments, index, out)...);
      };
      if constexpr (std::is_same_v<Result, Values>) {
        return call();
      } else if constexpr (std::is_void_v<Result>) {
        return call(), Values{};
      } else {
        return {c10::IValue{call()}};
      }
    }
    (std::index_sequence_for<Parameters...>{});
  });
}

}  // namespace unboxing

// Serves each overload of the operation that has as many arguments as the function: plain, in place
// and with `out`. Several results come back as Values. If it throws Unsupported, the host runs the
// call.
template <class Function>
void define(std::string_view name, Function function) {
  unboxing::define(name, function, static_cast<decltype(std::function{function})*>(nullptr));
}

// Serves each overload of the operation but those with `out`. The kernel takes its arguments from
// the stack, and leaves its results there.
using StackKernel = void (*)(const c10::OperatorHandle& op, Values* stack);
void define_on_the_stack(std::string_view name, StackKernel kernel);

// For operations whose kernels for the CPU only make views, or call other operations.
void define_as_on_the_cpu(std::initializer_list<std::string_view> names);

// Runs its function as the library loads, after PyTorch's own operations are known.
struct Definitions {
  explicit Definitions(void (*define_all)()) { define_all(); }
};

// With a warning, or an error if KERNPICK_TORCH_FALLBACK says so.
void run_on_host(const c10::OperatorHandle& op, Values* stack, std::string_view reason);
[[nodiscard]] Values run_on_host(const char* name, Values arguments, std::string_view reason);
// Work on single numbers of float64 is no more than reading them. GradScaler does some in each
// step.
[[nodiscard]] bool is_trifling(c10::ArrayRef<c10::IValue> arguments);
void count_host_call(const std::string& name, std::string_view reason);
[[nodiscard]] c10::Dict<std::string, Index> host_calls();

}  // namespace kernpick::aten
