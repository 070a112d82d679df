#include "api/wide_uploads.hpp"

#include <algorithm>

#include "plan/names.hpp"

namespace kernpick::detail {

void WideUploads::record(const Memory& to, std::span<const std::byte> data, HostType type) {
  // Zeros are zeros in any type.
  const auto is_zero = [](std::byte each) { return each == std::byte{0}; };
  if (type == HostType::other || std::ranges::all_of(data, is_zero)) return forget(to.mem);
  const std::scoped_lock lock{mutex_};
  uploads_[to.mem] = {to.offset, to.offset + data.size(), type};
  ever_recorded_ = true;
}

void WideUploads::forget(cl_mem buffer) {
  if (!ever_recorded_) return;
  const std::scoped_lock lock{mutex_};
  uploads_.erase(buffer);
}

void WideUploads::check(const Call& call, std::span<const Tensor> tensors) {
  if (!ever_recorded_) return;
  const std::scoped_lock lock{mutex_};
  for (std::size_t slot = 0; slot < tensors.size(); ++slot) {
    const Tensor& tensor = tensors[slot];
    const Memory& memory = call.tensors[slot];
    const auto found = uploads_.find(memory.mem);
    if (found == uploads_.end() || !tensor.is_used() || tensor.use == Tensor::Use::written)
      continue;
    const auto [begin, end, type] = found->second;
    if (memory.offset < begin || memory.offset + tensor.bytes() > end) continue;
    // The low half of a single int64 is the right int32.
    if (type == HostType::int64 && (tensor.type != DataType::int32 || tensor.shape.span() == 1))
      continue;
    refuse(".{} was uploaded as {}, and {} is needed", tensor.name,
           type == HostType::int64 ? "std::int64_t" : "double",
           is_narrow(tensor.type)           ? name_of(tensor.type)
           : tensor.type == DataType::int32 ? "std::int32_t"
                                            : "float");
  }
  for (std::size_t slot = 0; slot < tensors.size(); ++slot) {
    if (tensors[slot].is_result()) uploads_.erase(call.tensors[slot].mem);
  }
}

}  // namespace kernpick::detail
