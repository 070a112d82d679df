#include "runtime/validate.hpp"

#include "runtime/opencl.hpp"

namespace kernpick::detail {
namespace {

// A tensor's bytes in the buffer that owns them, so that sub-buffers can be compared.
struct Extent {
  cl_mem owner = nullptr;
  std::size_t begin = 0;
  std::size_t end = 0;

  bool operator==(const Extent&) const = default;

  [[nodiscard]] bool overlaps(const Extent& other) const {
    return owner == other.owner && begin < other.end && other.begin < end;
  }
};

template <class Value>
Value info(const Memory& memory, cl_mem_info name) {
  return query<Value>(clGetMemObjectInfo, memory.mem, name);
}

Extent locate(const Memory& memory, const Tensor& tensor, cl_context context) {
  const auto needed = static_cast<std::size_t>(tensor.bytes());
  if (memory.mem == nullptr) refuse(".{} is null, and {} bytes are needed", tensor.name, needed);
  if (info<cl_context>(memory, CL_MEM_CONTEXT) != context) {
    refuse(".{} is a buffer of another context than the layer's", tensor.name);
  }
  if (info<cl_mem_object_type>(memory, CL_MEM_TYPE) != CL_MEM_OBJECT_BUFFER) {
    refuse(".{} is an image, and a buffer is needed", tensor.name);
  }
  if (memory.offset % bytes_of(tensor.type) != 0) {
    refuse(".{} has offset {}, and a multiple of {} bytes is needed", tensor.name, memory.offset,
           bytes_of(tensor.type));
  }
  const auto size = info<std::size_t>(memory, CL_MEM_SIZE);
  if (memory.offset > size || needed > size - memory.offset) {
    refuse(".{} is too small: its buffer has {} bytes, and {} are needed from offset {}",
           tensor.name, size, needed, memory.offset);
  }
  if (tensor.is_result() && (info<cl_mem_flags>(memory, CL_MEM_FLAGS) & CL_MEM_READ_ONLY) != 0) {
    refuse(".{} is a read-only buffer, and the call writes it", tensor.name);
  }
  auto* parent = info<cl_mem>(memory, CL_MEM_ASSOCIATED_MEMOBJECT);
  const std::size_t begin =
      memory.offset + (parent != nullptr ? info<std::size_t>(memory, CL_MEM_OFFSET) : 0);
  return {parent != nullptr ? parent : memory.mem, begin, begin + needed};
}

// Whether each lies in the other's gaps.
bool interleave(const Tensor& first, const Extent& first_at, const Tensor& second,
                const Extent& second_at) {
  if (bytes_of(first.type) != bytes_of(second.type)) return false;
  const Index distance =
      static_cast<Index>(second_at.begin - first_at.begin) / bytes_of(first.type);
  for (const Stripes& one : first.shape.stripes()) {
    for (const Stripes& other : second.shape.stripes()) {
      const Index shift = (distance % one.period + one.period) % one.period;
      if (one.period == other.period && shift >= one.width && shift + other.width <= one.period)
        return true;
    }
  }
  return false;
}

}  // namespace

void validate(const Call& call, std::span<const Tensor> tensors, cl_context context) {
  std::array<Extent, most_tensors> extents{};
  for (std::size_t slot = 0; slot < tensors.size(); ++slot) {
    const Tensor& tensor = tensors[slot];
    if (tensor.use == Tensor::Use::forbidden && call.tensors[slot].mem != nullptr) {
      refuse(".{} is given, but the descriptor does not ask for it", tensor.name);
    }
    if (tensor.is_used()) extents[slot] = locate(call.tensors[slot], tensor, context);
  }
  for (std::size_t result = 0; result < tensors.size(); ++result) {
    if (!tensors[result].is_result()) continue;
    for (std::size_t other = 0; other < tensors.size(); ++other) {
      if (other == result || !extents[result].overlaps(extents[other])) continue;
      if (tensors[result].in_place && extents[result] == extents[other] &&
          tensors[result].shape.lies_like(tensors[other].shape))
        continue;
      if (interleave(tensors[result], extents[result], tensors[other], extents[other])) continue;
      refuse(".{} overlaps .{}, and they must be {}", tensors[result].name, tensors[other].name,
             tensors[result].in_place ? "apart or exactly the same" : "apart");
    }
  }
}

}  // namespace kernpick::detail
