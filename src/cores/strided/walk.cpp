#include "cores/strided/walk.hpp"

#include <algorithm>

namespace kernpick::detail {

static_assert(shared::MOST_AXES == most_axes &&
              shared::TYPE_UINT8 == static_cast<int>(DataType::uint8));

JointAxes joint_axes(const Axes& sizes, std::initializer_list<Shape> shapes) {
  JointAxes axes;
  for (auto size = sizes.rbegin(); size != sizes.rend(); ++size) axes.push_back({*size});
  for (std::size_t tensor = 0; const Shape& shape : shapes) {
    auto axis = axes.begin();
    for (auto own = shape.dimensions().rbegin(); own != shape.dimensions().rend(); ++own, ++axis)
      axis->strides.at(tensor) = own->size > 1 ? own->stride : 0;
    ++tensor;
  }
  return axes;
}

Axes sizes_of(const Shape& shape) {
  Axes sizes;
  for (const Dimension& each : shape.dimensions()) sizes.push_back(each.size);
  return sizes;
}

Index count_of(const JointAxes& axes) {
  Index count = 1;
  for (const JointAxis& axis : axes) count = volume({count, axis.size});
  return count;
}

JointAxis take_axis(JointAxes& axes, Index axis) {
  const auto place = axes.end() - 1 - axis;
  const JointAxis taken = *place;
  axes.erase(place);
  return taken;
}

JointAxis take_innermost(JointAxes& axes) {
  return axes.empty() ? JointAxis{} : take_axis(axes, std::ssize(axes) - 1);
}

JointAxes merged(const JointAxes& axes) {
  JointAxes fewer;
  for (const JointAxis& axis : axes) {
    if (axis.size == 1) continue;
    const auto goes_on = [&](Index inner, Index outer) {
      return outer == inner * fewer.back().size;
    };
    if (!fewer.empty() && std::ranges::equal(fewer.back().strides, axis.strides, goes_on)) {
      fewer.back().size *= axis.size;
    } else {
      fewer.push_back(axis);
    }
  }
  return fewer;
}

JointAxes in_memory_order(JointAxes axes, std::size_t tensor) {
  std::ranges::stable_sort(axes, {}, [&](const JointAxis& axis) {
    return std::pair{axis.strides.at(tensor) == 0, std::abs(axis.strides.at(tensor))};
  });
  return merged(axes);
}

void make_dense(JointAxes& axes, std::size_t tensor, Index stride) {
  for (JointAxis& axis : axes) axis.strides.at(tensor) = std::exchange(stride, stride * axis.size);
}

shared::Strides packed(const JointAxis& axis) {
  const auto& [first, second, third, fourth] = axis.strides;
  return {{int32(first), int32(second), int32(third), int32(fourth)}};
}

shared::Walk packed(const JointAxes& axes) {
  shared::Walk walk{};
  for (const JointAxis& axis : axes) {
    walk.sizes[walk.axes] = divisor(axis.size);
    walk.strides[walk.axes++] = packed(axis);
  }
  return walk;
}

shared::Plainly plainly(const JointAxes& axes, std::size_t tensor, const Address& base) {
  shared::Plainly plain{};
  plain.type = type_code(base);
  for (const JointAxis& axis : axes) {
    plain.sizes[plain.axes] = int32(axis.size);
    plain.strides[plain.axes++] = int32(axis.strides.at(tensor));
  }
  return plain;
}

int type_code(const Address& tensor) {
  return tensor ? static_cast<int>(tensor.type) : shared::NO_TYPE;
}

Index line_width(const Device& device, std::initializer_list<Address> tensors) {
  if (device.is_cpu) return std::clamp<Index>(2 * device.vector_width, 4, 16);
  const bool has_wide = std::ranges::any_of(tensors, [](const Address& tensor) {
    return tensor && bytes_of(tensor.type) >= float_bytes;
  });
  return has_wide || device.registers == RegisterBudget::small ? 4 : 8;
}

Program strided_program(const char* file, bool of_integers, const Device& device, Index width) {
  Program program{file, {{"INTEGERS", of_integers}}};
  if (width == 0) return program;
  return program.with({{"WIDTH", width}, {"NEEDS_ALIGNMENT", !device.is_cpu}});
}

}  // namespace kernpick::detail
