// PyTorch's tensors as the library takes them.
#pragma once

#include <ATen/ATen.h>

#include <stdexcept>

#include "device.hpp"

namespace kernpick::aten {

using at::Scalar;
using at::ScalarType;
using at::Tensor;
using Index = std::int64_t;
using Ints = std::vector<Index>;

// Sends the call to the host. That serves bad arguments too: the CPU's kernel then raises the error
// that users know.
struct Unsupported : std::runtime_error {
  using runtime_error::runtime_error;
};
inline void require(bool holds,
                    const char* otherwise = "it has arguments that the device does not take") {
  if (!holds) throw Unsupported{otherwise};
}

[[nodiscard]] bool is_supported(ScalarType type);
[[nodiscard]] DataType type_of(ScalarType type);
// The floating-point type that all have. Undefined tensors do not count.
[[nodiscard]] DataType layer_type(std::initializer_list<Tensor> tensors);

// Null for an undefined tensor.
[[nodiscard]] Memory memory(const Tensor& tensor);
[[nodiscard]] Strided strided(const Tensor& tensor);
// From its first element to its last.
[[nodiscard]] std::size_t span_bytes(const Tensor& tensor);
[[nodiscard]] bool may_overlap(const Tensor& a, const Tensor& b);
// Whether both have their elements in the same order in memory.
[[nodiscard]] bool lie_alike(const Tensor& a, const Tensor& b);

// These return the tensor itself if it is so already, or is undefined.
[[nodiscard]] Tensor in_float32(const Tensor& tensor);  // and contiguous
[[nodiscard]] Tensor widened(const Tensor& tensor);  // from 16 bits, for a formula of several steps
[[nodiscard]] Tensor laid_out_like(const Tensor& model, const Tensor& tensor);
[[nodiscard]] Tensor without_gaps(const Tensor& tensor);
[[nodiscard]] Tensor contiguous(const Tensor& tensor,
                                at::MemoryFormat format = at::MemoryFormat::Contiguous);

[[nodiscard]] inline Layout layout_of(at::MemoryFormat format) {
  return format == at::MemoryFormat::Contiguous ? Layout::nchw : Layout::nhwc;
}
[[nodiscard]] Tensor positions(Index count, const Tensor& beside);  // 0, 1, 2 and so on
[[nodiscard]] Tensor along(Index axis, const Tensor& vector,
                           Index axes);  // with a size of 1 on the others

void resize_storage(const c10::Storage& storage, std::size_t bytes);

// As PyTorch's flags for CUDA have it.
[[nodiscard]] Precision precision_of(at::Float32Op kind, const Tensor& operand);

// On the device of `place`. Bad indices are reported by the context that met them, so one has them
// all.
template <class Interface>
void run_on(const Tensor& place, const typename Interface::Descriptor& op,
            const typename Interface::Args& args, Precision precision = Precision::float32) try {
  Device& device = Device::at(place.device().index());
  constexpr bool takes_indices = requires { args.indices; }
  &&!requires { op.layout; };
  run<Interface>(takes_indices ? device.first_context() : device.context(precision), op, args);
} catch (const Error& error) {
  TORCH_CHECK_WITH(OutOfMemoryError, error.code() != ErrorCode::out_of_memory, error.what());
  if (error.code() == ErrorCode::bad_input) throw Unsupported{error.what()};
  throw;
}

}  // namespace kernpick::aten
