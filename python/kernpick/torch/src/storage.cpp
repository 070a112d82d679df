// Making tensors, views of them, and changing their sizes.
#include <ATen/EmptyTensor.h>
#include <ATen/native/ResizeCommon.h>
#include <ATen/native/TensorFactories.h>
#include <torch/library.h>

#include "kernels.hpp"

namespace kernpick::aten {
namespace {

constexpr c10::DispatchKeySet tensor_keys{c10::DispatchKey::PrivateUse1};

Tensor make_empty(at::IntArrayRef sizes, std::optional<ScalarType> type,
                  std::optional<at::Layout> /*layout*/, std::optional<at::Device> device,
                  std::optional<bool> /*pinned*/, std::optional<at::MemoryFormat> format) {
  const c10::OptionalDeviceGuard guard{device};
  return at::detail::empty_generic(sizes, c10::GetAllocator(device_type), tensor_keys,
                                   c10::dtype_or_default(type), format);
}

Tensor make_empty_strided(at::IntArrayRef sizes, at::IntArrayRef strides,
                          std::optional<ScalarType> type, std::optional<at::Layout> /*layout*/,
                          std::optional<at::Device> device, std::optional<bool> /*pinned*/) {
  const c10::OptionalDeviceGuard guard{device};
  return at::detail::empty_strided_generic(sizes, strides, c10::GetAllocator(device_type),
                                           tensor_keys, c10::dtype_or_default(type));
}

// Row-major, unless there are strides. The storage grows first, so a failure changes nothing.
void reshape_in(const Tensor& self, const c10::Storage& storage, Index offset, const Ints& sizes,
                const Ints& strides) {
  at::detail::check_size_nonnegative(sizes);
  TORCH_CHECK(offset >= 0, "Tensor: invalid storage offset ", offset);
  const std::size_t bytes =
      strides.empty() ? at::detail::computeStorageNbytesContiguous(sizes, self.itemsize(), offset)
                      : at::detail::computeStorageNbytes(sizes, strides, self.itemsize(), offset);
  if (bytes > storage.nbytes() && c10::multiply_integers(sizes) > 0) resize_storage(storage, bytes);
  c10::TensorImpl& tensor = *self.unsafeGetTensorImpl();
  if (!self.storage().is_alias_of(storage)) tensor.set_storage_keep_dtype(storage);
  tensor.set_storage_offset(offset);
  strides.empty() ? tensor.set_sizes_contiguous(sizes)
                  : tensor.set_sizes_and_strides(sizes, strides);
}

Tensor resize(const Tensor& self, const Ints& sizes, std::optional<at::MemoryFormat> format) {
  if (self.sizes() != at::IntArrayRef{sizes})
    reshape_in(self, self.storage(), self.storage_offset(), sizes, {});
  if (format) self.unsafeGetTensorImpl()->empty_tensor_restride(*format);
  return self;
}

Tensor set_storage(const Tensor& self, const c10::Storage& storage, Index offset, const Ints& sizes,
                   const Ints& strides) {
  TORCH_CHECK(storage.device() == self.device(), "Attempted to set the storage of a tensor on ",
              self.device(), " to one on ", storage.device());
  reshape_in(self, storage, offset, sizes, strides);
  return self;
}

// These are the commonest calls, so they skip the boxes.
TORCH_LIBRARY_IMPL(aten, PrivateUse1, library) {
  library.impl("empty.memory_format", make_empty);
  library.impl("empty_strided", make_empty_strided);
  library.impl("as_strided", at::native::as_strided_tensorimpl);
  library.impl("view", at::native::view);
  // Otherwise Module.to() unties shared weights.
  library.impl("_has_compatible_shallow_copy_type", [](const Tensor& self, const Tensor& other) {
    return self.layout() == at::kStrided && other.layout() == at::kStrided;
  });
}

const Definitions storage_kernels{[] {
  define_as_on_the_cpu({"_reshape_alias", "unfold", "view_as_real", "view_as_complex", "is_set_to",
                        "set_.source_Storage", "set_.source_Tensor"});
  define("_efficientzerotensor",
         [](const Ints& sizes, std::optional<ScalarType> type, const c10::IValue& /*layout*/,
            at::Device device, const c10::IValue& /*pinned*/) {
           return at::zeros(sizes, at::TensorOptions{device}.dtype(type));
         });
  define("resize_", resize);
  define("set_", set_storage);
  define("set_", [](const Tensor& self) {
    return set_storage(self, at::empty({0}, self.options()).storage(), 0, {0}, {});
  });
  define("record_stream", [](const Tensor& /*self*/, const c10::IValue& /*stream*/) {});
}};

}  // namespace
}  // namespace kernpick::aten
