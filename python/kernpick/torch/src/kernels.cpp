#include "kernels.hpp"

#include <ATen/ScalarOps.h>
#include <ATen/core/LegacyTypeDispatch.h>
#include <ATen/native/Resize.h>
#include <torch/library.h>

namespace kernpick::aten {
namespace {

using c10::DispatchKey;

void register_kernel(const c10::OperatorHandle& op, torch::CppFunction kernel) {
  static auto& library = *new torch::Library{torch::Library::IMPL, "aten", DispatchKey::PrivateUse1,
                                             __FILE__, __LINE__};
  library.impl(c10::toString(op.operator_name()).c_str(), std::move(kernel));
}

// Also those in place. One that PyTorch composes of others is left out, as it would lose its
// gradient.
std::vector<c10::OperatorHandle> overloads_of(std::string_view name) {
  static const auto& by_name = *[] {
    auto* all = new std::multimap<std::string, c10::OperatorName>;
    for (const c10::OperatorName& each : c10::Dispatcher::singleton().getAllOpNames())
      all->emplace(each.name, each);
    return all;
  }();
  std::vector<c10::OperatorHandle> overloads;
  for (const char* ending : {"", "_"}) {
    for (auto [each, end] = by_name.equal_range(c10::str("aten::", name, ending)); each != end;
         ++each) {
      const auto op = c10::Dispatcher::singleton().findSchema(each->second);
      if (op && !op->hasKernelForDispatchKey(DispatchKey::CompositeImplicitAutograd))
        overloads.push_back(*op);
    }
  }
  return overloads;
}

std::size_t count_inputs(const c10::OperatorHandle& op) {
  return std::ranges::count(op.schema().arguments(), false, &c10::Argument::is_out);
}

bool has_empty_tensor(c10::ArrayRef<c10::IValue> inputs) {
  return std::ranges::any_of(inputs, [](const c10::IValue& each) {
    return each.isTensor() && each.toTensor().defined() && each.toTensor().numel() == 0;
  });
}

class BoxedKernel final : public c10::OperatorKernel {
 public:
  BoxedKernel(const c10::OperatorHandle& op, unboxing::Kernel kernel)
      : kernel_(std::move(kernel)),
        inputs_(count_inputs(op)),
        arguments_(op.schema().arguments().size()),
        is_in_place_(op.schema().name().ends_with('_') && op.schema().returns().size() == 1 &&
                     op.schema().returns()[0].alias_info() != nullptr) {}

  void operator()(const c10::OperatorHandle& op, c10::DispatchKeySet /*keys*/,
                  Values* stack) const {
    const at::AutoDispatchBelowADInplaceOrView below_autograd;
    const c10::impl::ExcludeDispatchKeyGuard without_autocast{c10::autocast_dispatch_keyset};
    const auto arguments = torch::jit::last(*stack, arguments_);
    try {
      const auto destinations = is_in_place_ ? arguments.slice(0, 1) : arguments.slice(inputs_);
      Values results = kernel_(
          arguments.data(), Out{destinations.size() == 1 ? destinations[0].toTensor() : Tensor{}});
      for (std::size_t i = 0; i < destinations.size(); ++i) {
        deliver(results[i].toTensor(), destinations[i].toTensor());
        results[i] = destinations[i];
      }
      torch::jit::drop(*stack, arguments_);
      std::ranges::move(results, std::back_inserter(*stack));
    } catch (const Unsupported& reason) {
      // With an empty tensor there is nothing to compute, and so nothing to warn of.
      run_on_host(op, stack, has_empty_tensor(arguments.slice(0, inputs_)) ? "" : reason.what());
    }
  }

 private:
  void deliver(const Tensor& result, const Tensor& destination) const {
    if (!result.defined() || result.is_same(destination)) return;
    TORCH_CHECK(destination.device() == result.device(), "Expected out tensor to have device ",
                result.device(), ", but got ", destination.device());
    require(at::canCast(result.scalar_type(), destination.scalar_type()) &&
            (!is_in_place_ || result.sizes() == destination.sizes()));
    at::native::resize_output(destination, result.sizes());
    destination.copy_(result);
  }

  unboxing::Kernel kernel_;
  std::size_t inputs_, arguments_;
  bool is_in_place_;
};

class KernelOnTheStack final : public c10::OperatorKernel {
 public:
  explicit KernelOnTheStack(StackKernel kernel) : kernel_(kernel) {}

  void operator()(const c10::OperatorHandle& op, c10::DispatchKeySet /*keys*/,
                  Values* stack) const {
    kernel_(op, stack);
  }

 private:
  StackKernel kernel_;
};

void redispatch_to_the_cpu(const c10::OperatorHandle& op, Values* stack) {
  op.redispatchBoxed(c10::DispatchKeySet{DispatchKey::CPU}, stack);
}

}  // namespace

template <>
Tensor unboxing::take(const c10::IValue& value) {
  if (value.isNone()) return {};
  return value.isTensor() ? value.toTensor() : at::native::wrapped_scalar_tensor(value.toScalar());
}

template <>
Ints unboxing::take(const c10::IValue& value) {
  if (value.isNone()) return {};
  return value.isInt() ? Ints{value.toInt()} : value.toIntVector();
}

void unboxing::define(std::string_view name, std::size_t count, const Kernel& kernel) {
  std::vector<c10::OperatorHandle> overloads = overloads_of(name);
  std::erase_if(overloads, [&](const auto& op) { return count_inputs(op) != count; });
  // PyTorch makes the other overloads out of those that the CPU has kernels for.
  const auto is_made_of_others = [](const auto& op) {
    return !op.hasKernelForDispatchKey(DispatchKey::CPU);
  };
  if (!std::ranges::all_of(overloads, is_made_of_others))
    std::erase_if(overloads, is_made_of_others);
  for (const c10::OperatorHandle& op : overloads)
    register_kernel(
        op, torch::CppFunction::makeFromBoxedFunctor(std::make_unique<BoxedKernel>(op, kernel)));
}

void define_on_the_stack(std::string_view name, StackKernel kernel) {
  for (const c10::OperatorHandle& op : overloads_of(name)) {
    if (count_inputs(op) == op.schema().arguments().size())
      register_kernel(
          op, torch::CppFunction::makeFromBoxedFunctor(std::make_unique<KernelOnTheStack>(kernel)));
  }
}

void define_as_on_the_cpu(std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    const c10::OperatorHandle op =
        c10::Dispatcher::singleton()
            .findSchema({c10::str("aten::", name.substr(0, name.find('.'))),
                         std::string{name.substr(std::min(name.find('.'), name.size() - 1) + 1)}})
            .value();
    register_kernel(op, torch::CppFunction::makeFromBoxedFunction<redispatch_to_the_cpu>());
  }
}

}  // namespace kernpick::aten
