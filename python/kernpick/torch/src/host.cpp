// What the device lacks runs on the host, and is counted.
#include <ATen/native/CPUFallback.h>
#include <torch/library.h>

#include <cstdlib>

#include "kernels.hpp"

namespace kernpick::aten {
namespace {

struct HostCalls {
  std::mutex mutex;
  std::map<std::string, Index> counts;
};
HostCalls& calls_so_far() {
  static auto& calls = *new HostCalls;
  return calls;
}

bool is_host_forbidden() {
  const char* setting = std::getenv("KERNPICK_TORCH_FALLBACK");
  const std::string_view mode = setting == nullptr || *setting == 0 ? "warn" : setting;
  TORCH_CHECK_VALUE(mode == "warn" || mode == "error", "KERNPICK_TORCH_FALLBACK is \"", mode,
                    "\", and warn or error is needed");
  return mode == "error";
}

void fall_back(const c10::OperatorHandle& op, Values* stack) {
  run_on_host(op, stack, "kernpick has no kernel for it");
}

TORCH_LIBRARY_IMPL(_, PrivateUse1, library) {
  library.fallback(torch::CppFunction::makeFromBoxedFunction<fall_back>());
}

}  // namespace

bool is_trifling(c10::ArrayRef<c10::IValue> arguments) {
  bool has_float64 = false;
  for (const c10::IValue& each : arguments) {
    if (each.isList() && !each.isIntList()) return false;
    if (!each.isTensor() || !each.toTensor().defined() || each.toTensor().is_cpu()) continue;
    if (each.toTensor().numel() > 1) return false;
    has_float64 |= each.toTensor().scalar_type() == at::kDouble;
  }
  return has_float64;
}

void count_host_call(const std::string& name, std::string_view reason) {
  TORCH_CHECK_NOT_IMPLEMENTED(!is_host_forbidden(), name, " needs the host, since ", reason,
                              ". KERNPICK_TORCH_FALLBACK=error forbids that");
  std::unique_lock lock{calls_so_far().mutex};
  const bool is_first = ++calls_so_far().counts[name] == 1;
  lock.unlock();
  if (!is_first) return;
  TORCH_WARN(name, " runs on the host, since ", reason);
}

// It is counted afterwards, so that a bad argument gets its own error.
void run_on_host(const c10::OperatorHandle& op, Values* stack, std::string_view reason) {
  const bool counts =
      !reason.empty() && !is_trifling(torch::jit::last(*stack, op.schema().arguments().size()));
  at::native::cpu_fallback(op, stack, /*error_on_views=*/true);
  if (counts) count_host_call(op.schema().name(), reason);
}

Values run_on_host(const char* name, Values arguments, std::string_view reason) {
  run_on_host(c10::Dispatcher::singleton().findSchemaOrThrow(name, ""), &arguments, reason);
  return arguments;
}

c10::Dict<std::string, Index> host_calls() {
  const std::scoped_lock lock{calls_so_far().mutex};
  c10::Dict<std::string, Index> counts;
  for (const auto& [name, count] : calls_so_far().counts) counts.insert(name, count);
  return counts;
}

}  // namespace kernpick::aten
