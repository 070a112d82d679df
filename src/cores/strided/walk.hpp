// The strided core: tensors of any type, with up to eight axes and any strides.
#pragma once

#include <array>
#include <span>
#include <vector>

#include <kernpick/strided.hpp>

#include "cores/reduce.hpp"

namespace kernpick::detail::shared {
#include "reference/strided.h"
#include "strided/walk.h"
}  // namespace kernpick::detail::shared

namespace kernpick::detail {

struct StridedTensor {
  Address base{};
  Shape shape{};
};

// An axis of up to four tensors that are gone through together.
struct JointAxis {
  Index size = 1;
  std::array<Index, 4> strides{};
};

// The innermost is first.
using JointAxes = std::vector<JointAxis>;

// Each shape is broadcast to the sizes.
JointAxes joint_axes(const Axes& sizes, std::initializer_list<Shape> shapes);
Axes sizes_of(const Shape& shape);
Index count_of(const JointAxes& axes);

// Takes out one axis, which is counted from the outermost.
JointAxis take_axis(JointAxes& axes, Index axis);
// The same for the innermost. If there is none, it has a size of 1.
JointAxis take_innermost(JointAxes& axes);

// As few axes as go the same way.
JointAxes merged(const JointAxes& axes);
// The same, sorted first by one tensor's strides. Those that it is broadcast along come last.
JointAxes in_memory_order(JointAxes axes, std::size_t tensor);
// Gives a tensor the strides of one with no gaps, whose innermost is `stride`.
void make_dense(JointAxes& axes, std::size_t tensor, Index stride = 1);

shared::Strides packed(const JointAxis& axis);
shared::Walk packed(const JointAxes& axes);
// One of the tensors, for a reference.
shared::Plainly plainly(const JointAxes& axes, std::size_t tensor, const Address& base);

// As the kernels know it.
int type_code(const Address& tensor);

// The elements that a work-item takes at once, of tensors of these types.
Index line_width(const Device& device, std::initializer_list<Address> tensors);
// A width of 0 is for a program that takes single elements.
Program strided_program(const char* file, bool of_integers, const Device& device, Index width = 0);

}  // namespace kernpick::detail
