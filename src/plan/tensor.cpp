#include "plan/tensor.hpp"

#include <algorithm>

namespace kernpick::detail {
namespace {

std::vector<Dimension> merged(const std::vector<Dimension>& dimensions) {
  std::vector<Dimension> fewer;
  for (const Dimension& each : dimensions) {
    if (each.size == 1) continue;
    if (fewer.empty() || fewer.back().stride != each.size * each.stride) fewer.emplace_back();
    fewer.back() = {fewer.back().size * each.size, each.stride};
  }
  return fewer;
}

}  // namespace

Shape::Shape(std::initializer_list<Index> sizes) : dimensions_(sizes.size()), count_(1) {
  for (std::size_t axis = sizes.size(); axis-- > 0;) {
    dimensions_[axis] = {std::data(sizes)[axis], count_};
    count_ = volume({count_, dimensions_[axis].size});
  }
  span_ = count_;
}

Shape Shape::strided(std::vector<Dimension> dimensions) {
  Shape shape{1};
  shape.dimensions_ = dimensions;
  std::erase_if(dimensions, [](const Dimension& each) { return each.size == 1; });
  std::ranges::sort(dimensions, {}, &Dimension::stride);
  for (const Dimension& each : dimensions) shape.count_ = volume({shape.count_, each.size});
  if (shape.count_ == 0) shape.span_ = 0;
  for (auto inner = dimensions.begin(); inner != dimensions.end() && shape.span_ > 0; ++inner) {
    const Stripes repeat{inner->stride, shape.span_};
    const auto keeps_period = [&](const Dimension& outer) {
      return outer.stride % repeat.period == 0;
    };
    if (repeat.period < repeat.width && !shape.overlap_) shape.overlap_ = repeat;
    if (repeat.period > repeat.width && std::all_of(inner, dimensions.end(), keeps_period))
      shape.stripes_.push_back(repeat);
    shape.span_ += volume({inner->size - 1, inner->stride});
  }
  return shape;
}

Shape Shape::images(Index count, Index channels, Index height, Index width, Layout layout) {
  if (layout == Layout::nchw) return {count, channels, height, width};
  Shape shape{count, height, width, channels};
  std::rotate(shape.dimensions_.begin() + 1, shape.dimensions_.end() - 1, shape.dimensions_.end());
  return shape;
}

bool Shape::lies_like(const Shape& other) const {
  return dimensions_ == other.dimensions_ || merged(dimensions_) == merged(other.dimensions_);
}

void Shape::require_valid(std::string_view tensor, bool is_written) const {
  if (count_ > max_elements) {
    std::string sizes;
    for (const Dimension& each : dimensions_) sizes += fmt::format("[{}]", each.size);
    refuse("{} is too large: it has the shape {}, and fewer than 2^31 elements are needed", tensor,
           sizes);
  }
  if (is_written && overlap_) {
    refuse("the strides of {} make it overlap itself: one is {}, and at least {} is needed", tensor,
           overlap_->period, overlap_->width);
  }
  if (span_ > max_elements)
    refuse("{} is too large: its strides must span fewer than 2^31 elements", tensor);
}

Tensor Tensor::only_if(bool is_needed, Use otherwise) && {
  if (!is_needed) use = otherwise;
  return std::move(*this);
}

Tensor Tensor::or_in_place() && {
  in_place = true;
  return std::move(*this);
}

Tensor Tensor::in_part_if(bool skips) && {
  is_read_in_part = skips;
  return std::move(*this);
}

Tensor Tensor::of_type(DataType other) && {
  type = other;
  has_own_type = true;
  return std::move(*this);
}

Tensor reads(std::string_view name, Shape shape, Values values) {
  return {name, Tensor::Use::read, std::move(shape), {}, values};
}

Tensor writes(std::string_view name, Shape shape, Tolerance tolerance) {
  return {name, Tensor::Use::written, std::move(shape), tolerance};
}

Tensor updates(std::string_view name, Shape shape, Tolerance tolerance, Values values) {
  return {name, Tensor::Use::updated, std::move(shape), tolerance, values};
}

}  // namespace kernpick::detail
