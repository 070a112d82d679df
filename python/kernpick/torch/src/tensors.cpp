#include "tensors.hpp"

namespace kernpick::aten {
namespace {

constexpr std::array<std::pair<ScalarType, DataType>, 7> library_types{
    {{at::kFloat, DataType::float32},
     {at::kHalf, DataType::float16},
     {at::kBFloat16, DataType::bfloat16},
     {at::kInt, DataType::int32},
     {at::kLong, DataType::int64},
     {at::kBool, DataType::boolean},
     {at::kByte, DataType::uint8}}};

const auto* entry_for(ScalarType type) {
  return std::ranges::find(library_types, type, &std::pair<ScalarType, DataType>::first);
}

}  // namespace

bool is_supported(ScalarType type) { return entry_for(type) != library_types.end(); }

DataType type_of(ScalarType type) {
  if (!is_supported(type)) throw Unsupported{c10::str("it has a tensor of ", type)};
  return entry_for(type)->second;
}

DataType layer_type(std::initializer_list<Tensor> tensors) {
  const ScalarType type = tensors.begin()->scalar_type();
  for (const Tensor& each : tensors)
    require(!each.defined() || each.scalar_type() == type, "its tensors have different types");
  require(at::isFloatingType(type), "its tensors are not of floating point");
  return type_of(type);
}

Memory memory(const Tensor& tensor) {
  if (!tensor.defined()) return {};
  TORCH_CHECK(tensor.is_privateuseone(),
              "Expected all tensors to be on the same device, but found kernpick and ",
              tensor.device());
  require(tensor.numel() > 0, "it has an empty tensor");
  // A storage can be resized under its tensors.
  TORCH_CHECK(
      tensor.storage_offset() * tensor.itemsize() + span_bytes(tensor) <= tensor.storage().nbytes(),
      "a tensor is larger than its storage");
  return memory_at(tensor.const_data_ptr());
}

Strided strided(const Tensor& tensor) {
  const DataType type = type_of(tensor.scalar_type());
  if (tensor.dim() == 0) return {.sizes = {1}, .type = type};
  Axes strides = tensor.is_contiguous() ? Axes{} : tensor.strides().vec();
  // An axis of one element may have any stride, even one that is too large for the library.
  for (Index axis = 0; axis < std::ssize(strides); ++axis) {
    if (tensor.size(axis) == 1) strides[axis] = 1;
  }
  return {tensor.sizes().vec(), std::move(strides), type};
}

std::size_t span_bytes(const Tensor& tensor) {
  return at::detail::computeStorageNbytes(tensor.sizes(), tensor.strides(), tensor.itemsize());
}

bool may_overlap(const Tensor& a, const Tensor& b) {
  const auto start = [](const Tensor& tensor) {
    return reinterpret_cast<Address>(tensor.const_data_ptr());
  };
  return start(a) < start(b) + span_bytes(b) && start(b) < start(a) + span_bytes(a);
}

bool lie_alike(const Tensor& a, const Tensor& b) {
  if (a.sizes() != b.sizes()) return false;
  for (Index axis = 0; axis < a.dim(); ++axis) {
    if (a.size(axis) > 1 && a.stride(axis) != b.stride(axis)) return false;
  }
  return true;
}

Tensor in_float32(const Tensor& tensor) {
  if (!tensor.defined() || (tensor.scalar_type() == at::kFloat && tensor.is_contiguous()))
    return tensor;
  std::ignore = layer_type({tensor});
  return tensor.to(at::kFloat).contiguous();
}

Tensor widened(const Tensor& tensor) {
  return tensor.defined() && at::isReducedFloatingType(tensor.scalar_type()) ? tensor.to(at::kFloat)
                                                                             : tensor;
}

Tensor laid_out_like(const Tensor& model, const Tensor& tensor) {
  if (lie_alike(tensor, model)) return tensor;
  return at::empty_strided(model.sizes(), model.strides(), tensor.options()).copy_(tensor);
}

Tensor without_gaps(const Tensor& tensor) {
  return tensor.is_non_overlapping_and_dense() ? tensor : tensor.clone();
}

Tensor contiguous(const Tensor& tensor, at::MemoryFormat format) {
  return tensor.defined() ? tensor.contiguous(format) : tensor;
}

Tensor positions(Index count, const Tensor& beside) {
  const Tensor one = at::ones({1}, at::TensorOptions{beside.device()}.dtype(at::kLong));
  return count == 0 ? one.narrow(0, 0, 0) : one.expand({count}).cumsum(0).sub_(1);
}

Tensor along(Index axis, const Tensor& vector, Index axes) {
  Ints sizes(std::max<Index>(axes, 1), 1);
  sizes[axis] = vector.numel();
  return vector.reshape(sizes);
}

void resize_storage(const c10::Storage& storage, std::size_t bytes) {
  TORCH_CHECK(storage.resizable(), "Trying to resize storage that is not resizable");
  const c10::DeviceGuard guard{storage.device()};
  c10::DataPtr resized = storage.allocator()->allocate(bytes);
  storage.allocator()->copy_data(resized.get(), storage.data(), std::min(bytes, storage.nbytes()));
  storage.set_data_ptr_noswap(std::move(resized));
  storage.set_nbytes(bytes);
}

Precision precision_of(at::Float32Op kind, const Tensor& operand) {
  const bool allows_tf32 = at::globalContext().float32Precision(at::Float32Backend::CUDA, kind) ==
                           at::Float32Precision::TF32;
  return allows_tf32 && operand.scalar_type() == at::kFloat ? Precision::tf32 : Precision::float32;
}

}  // namespace kernpick::aten
