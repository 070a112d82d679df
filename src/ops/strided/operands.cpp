#include "ops/strided/operands.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

namespace kernpick::detail {
namespace {

std::string text_of(const Axes& sizes) { return fmt::to_string(fmt::join(sizes, "x")); }

}  // namespace

Fields strided_fields(Fields own, std::initializer_list<StridedFields> tensors, DataType* type) {
  for (const StridedFields& each : tensors) {
    own.push_back(varying({each.sizes, &each.tensor->sizes, 1, each.is_required}));
    own.push_back(varying({each.strides, &each.tensor->strides, 0}));
    own.push_back(any_type(each.type, &each.tensor->type));
  }
  own.push_back(any_type("type", type));
  return own;
}

Shape shape_of(std::string_view name, const Strided& tensor, const Axes& sizes) {
  if (!tensor.sizes.empty() && tensor.sizes != sizes)
    refuse("{} has the sizes {}, and {} are needed", name, text_of(tensor.sizes), text_of(sizes));
  if (!tensor.strides.empty() && tensor.strides.size() != sizes.size())
    refuse("{} has {} axes and {} strides", name, sizes.size(), tensor.strides.size());
  std::vector<Dimension> dimensions(sizes.size());
  Index inner = 1;
  for (std::size_t axis = sizes.size(); axis-- > 0;) {
    dimensions[axis] = {
        sizes[axis], tensor.strides.empty() ? std::min(inner, max_elements) : tensor.strides[axis]};
    inner = volume({inner, sizes[axis]});
  }
  return Shape::strided(dimensions);
}

Axes broadcast(const Axes& first, const Axes& second) {
  const bool first_is_longer = first.size() >= second.size();
  Axes sizes = first_is_longer ? first : second;
  const Axes& shorter = first_is_longer ? second : first;
  for (auto size = sizes.end() - std::ssize(shorter); const Index other : shorter) {
    if (*size != other && *size != 1 && other != 1)
      refuse("the sizes {} and {} do not broadcast", text_of(first), text_of(second));
    *size = std::max(*size, other);
    ++size;
  }
  return sizes;
}

Index axis_of(const Axes& sizes, Index axis) {
  const Index axes = std::ssize(sizes);
  if (axis < -axes || axis >= axes)
    refuse("there is no axis {} in the sizes {}", axis, text_of(sizes));
  return axis < 0 ? axis + axes : axis;
}

Index size_in_3d(std::string_view name, const Axes& sizes, std::size_t axis) {
  if (sizes.size() != 1 && sizes.size() != 3)
    refuse("{} has {} sizes, and one or three are needed", name, sizes.size());
  return sizes[axis % sizes.size()];
}

Tensor reads_any(std::string_view name, const Strided& tensor, DataType otherwise) {
  const DataType type = tensor.type.value_or(otherwise);
  const Values values = is_floating(type)           ? Values{}
                        : type == DataType::boolean ? Values{0, 1.99F}
                        : type == DataType::uint8   ? Values{0, 19}
                                                    : Values{-9, 10};
  return reads(name, shape_of(name, tensor), values).of_type(type);
}

Tolerance tolerance_of_totals(Index terms, bool multiplies) {
  constexpr double factor = 1e-5;
  const auto count = static_cast<double>(terms);
  // The roundings of factors near 1 mostly go one way.
  return multiplies ? Tolerance{factor, count * 0x1p-23}
                    : Tolerance{factor * std::sqrt(count), factor};
}

void keep_near_one(Tensor& factors, Index terms) {
  const float reach = 1 / std::sqrt(static_cast<float>(terms));
  if (is_floating(factors.type)) factors.values = {1 - reach, 1 + reach};
}

StridedTensor strided(const Invocation& job, std::string_view tensor) {
  const Address base = job[tensor];
  return {base, base ? job.tensors[base.slot].shape : Shape{}};
}

}  // namespace kernpick::detail
