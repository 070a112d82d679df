// What the operations on the strided core share in reading their descriptors.
#pragma once

#include "cores/strided/walk.hpp"
#include "ops/definition.hpp"

namespace kernpick::detail {

// The three fields of a tensor.
struct StridedFields {
  std::string_view sizes, strides, type;
  Strided* tensor;
  bool is_required = false;
};

// `own`, then those of each tensor, and the descriptor's type.
Fields strided_fields(Fields own, std::initializer_list<StridedFields> tensors, DataType* type);

// With the given sizes, which the tensor's own must equal if it has any.
Shape shape_of(std::string_view name, const Strided& tensor, const Axes& sizes);
inline Shape shape_of(std::string_view name, const Strided& tensor) {
  return shape_of(name, tensor, tensor.sizes);
}

// Throws unless the two broadcast.
Axes broadcast(const Axes& first, const Axes& second);

// Counted from the outermost. Throws unless the tensor has it.
Index axis_of(const Axes& sizes, Index axis);

inline constexpr std::array axes_in_3d{"depth", "height", "width"};
// Of a field that has three sizes, or one for all.
Index size_in_3d(std::string_view name, const Axes& sizes, std::size_t axis);

// With values to suit its type.
Tensor reads_any(std::string_view name, const Strided& tensor, DataType otherwise);

// That of a sum of such elements, unless it is given.
constexpr DataType type_of_sums(DataType type) {
  return is_floating(type) ? type : DataType::int64;
}

// For so many of a trial's values. A product's must lie near 1.
Tolerance tolerance_of_totals(Index terms, bool multiplies);
void keep_near_one(Tensor& factors, Index terms);

StridedTensor strided(const Invocation& job, std::string_view tensor);

template <class Op>
Axes sizes_of_output(const Op& op) {
  const Task task = Op::signature().task(&op, Direction::forward);
  return sizes_of(task.tensors({}, Precision::float32).back().shape);
}

template <class Job, void (*add_steps)(Plan&, const Job&), void (*add_reference)(Plan&, const Job&)>
std::vector<Family<Job>> strided_families(Direction /*direction*/) {
  return {{"strided", always<Job, add_steps>}, {reference_name, always<Job, add_reference>}};
}

}  // namespace kernpick::detail
