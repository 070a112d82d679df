// Copies within a device, and between it and the host.
#include <ATen/MemoryOverlap.h>
#include <torch/library.h>

#include "pointwise.hpp"

namespace kernpick::aten {
namespace {

Device& owner_of(const Tensor& tensor) { return Device::at(tensor.device().index()); }

// With its strides, gaps and all.
Tensor on_host_like(const Tensor& tensor) {
  Tensor like =
      at::empty_strided(tensor.sizes(), tensor.strides(), tensor.options().device(at::kCPU));
  like._set_conj(tensor.is_conj());
  like._set_neg(tensor.is_neg());
  return like;
}

Tensor downloaded(const Tensor& tensor) {
  Tensor copy = on_host_like(tensor);
  owner_of(tensor).read(memory(tensor), copy.data_ptr(), span_bytes(tensor));
  return copy;
}

bool has_same_flags(const Tensor& a, const Tensor& b) {
  return a.is_conj() == b.is_conj() && a.is_neg() == b.is_neg();
}
bool has_same_bytes(const Tensor& a, const Tensor& b) {
  return a.scalar_type() == b.scalar_type() && has_same_flags(a, b) &&
         a.is_non_overlapping_and_dense() &&
         (a.strides() == b.strides() || (a.is_contiguous() && b.is_contiguous()));
}

// Elements of a type that the library lacks can still be moved, as integers of their size.
std::optional<ScalarType> integer_like(const Tensor& tensor) {
  if (tensor.is_conj() || tensor.is_neg()) return std::nullopt;
  return tensor.itemsize() == 8   ? at::kLong
         : tensor.itemsize() == 4 ? std::optional{at::kInt}
                                  : std::nullopt;
}

bool can_move(const Tensor& tensor) {
  return (is_supported(tensor.scalar_type()) && !tensor.is_neg()) || integer_like(tensor);
}

void upload(const Tensor& from, const Tensor& to, bool may_go_on) {
  if (!to.is_non_overlapping_and_dense() && can_move(to)) {
    to.copy_(at::empty_like(to).copy_(from, may_go_on));
    return;
  }
  // From a copy of its own, the caller need not wait. That is worth it for a small tensor.
  constexpr std::size_t small_bytes = 1 << 20;
  const bool is_ready = has_same_bytes(from, to),
             keeps = may_go_on && is_pinned(from.storage().data());
  const bool is_direct = is_ready && (keeps || (!may_go_on && from.nbytes() > small_bytes));
  const Tensor staged =
      is_direct
          ? from
          : (to.is_non_overlapping_and_dense() ? on_host_like(to) : downloaded(to)).copy_(from);
  owner_of(to).start_write(staged, memory(to), span_bytes(to));
  if (is_direct && !keeps) owner_of(to).finish();
}

void download(const Tensor& from, const Tensor& to) {
  if (to.is_cpu() && has_same_bytes(from, to))
    return owner_of(from).read(memory(from), to.data_ptr(), to.nbytes());
  to.copy_(downloaded(can_move(from) ? without_gaps(from) : from));
}

void copy_within(const Tensor& from, const Tensor& to) {
  if (has_same_flags(from, to) && is_supported(from.scalar_type()) &&
      is_supported(to.scalar_type()))
    return apply(Pointwise::Function::copy, {from}, to.scalar_type(), to);
  if (has_same_bytes(from, to) && !may_overlap(from, to))
    return owner_of(to).copy(memory(from), memory(to), to.nbytes());
  if (from.scalar_type() == to.scalar_type() && integer_like(from) && integer_like(to))
    return copy_within(from.view(*integer_like(from)), to.view(*integer_like(to)));
  throw Unsupported{c10::str("it is from ", from.scalar_type(), " to ", to.scalar_type())};
}

Tensor copy_from(const Tensor& given, const Tensor& to, bool non_blocking) {
  const Tensor from = given.sizes() == to.sizes() ? given : given.expand_as(to);
  if (to.numel() == 0) return to;
  at::assert_no_internal_overlap(to);
  if (from.device() != to.device()) {
    from.is_cpu() ? upload(from, to, non_blocking) : download(from, to);
    return to;
  }
  try {
    copy_within(from, to);
  } catch (const Unsupported& reason) {
    if (!is_trifling({from, to})) count_host_call("aten::copy_", reason.what());
    upload(downloaded(from), to, false);
  }
  return to;
}

TORCH_LIBRARY_IMPL(aten, PrivateUse1, library) {
  library.impl("_copy_from", copy_from);
  library.impl("_copy_from_and_resize", [](const Tensor& from, const Tensor& to) {
    if (from.sizes() != to.sizes()) to.resize_(from.sizes());
    return to.copy_(from);
  });
  library.impl("_local_scalar_dense", [](const Tensor& self) { return downloaded(self).item(); });
}

// Their own kernels would resolve the flag by a copy, and so never end.
TORCH_LIBRARY_IMPL(aten, Conjugate, library) {
  library.impl("_copy_from", torch::CppFunction::makeFallthrough());
}
TORCH_LIBRARY_IMPL(aten, Negative, library) {
  library.impl("_copy_from", torch::CppFunction::makeFallthrough());
}

}  // namespace
}  // namespace kernpick::aten
