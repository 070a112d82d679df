#include "ops/job.hpp"

#include <algorithm>

#include "ops/signature.hpp"

namespace kernpick::detail {
namespace {

// Nothing if only another direction has it.
std::optional<std::size_t> slot_of(const Invocation& call, std::string_view tensor) {
  const std::vector<std::string_view>& names = call.signature->arguments.at(call.direction).tensors;
  if (const auto found = std::ranges::find(names, tensor); found != names.end())
    return found - names.begin();
  for (const auto& [direction, arguments] : call.signature->arguments) {
    if (std::ranges::count(arguments.tensors, tensor) > 0) return std::nullopt;
  }
  fail(ErrorCode::driver, "{} has no tensor named {}", call.signature->name, tensor);
}

}  // namespace

bool Invocation::gives(std::string_view tensor) const {
  const auto slot = slot_of(*this, tensor);
  return slot && !omitted[*slot];
}

Address Invocation::operator[](std::string_view tensor) const {
  const auto slot = slot_of(*this, tensor);
  if (!slot || !tensors.at(*slot).is_used()) return {};
  return {static_cast<int>(*slot), 0, tensors[*slot].type, misaligned[*slot]};
}

std::size_t Invocation::slot_of_scalar(std::string_view name) const {
  const std::vector<Scalar>& scalars = signature->arguments.at(direction).scalars;
  const auto found = std::ranges::find(scalars, name, &Scalar::name);
  if (found == scalars.end())
    fail(ErrorCode::driver, "{} has no scalar named {}", signature->name, name);
  return found - scalars.begin();
}

}  // namespace kernpick::detail
