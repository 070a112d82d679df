#include <algorithm>
#include <ostream>

#include "ops/conv2d/convolution.hpp"
#include "ops/operations.hpp"
#include "ops/rules.hpp"

namespace kernpick {
namespace detail {
namespace {

Extent extent_of(const ConvTranspose2d& op, Index Size2d::*axis, std::string_view name) {
  Extent extent{
      0, op.filter.*axis, op.input.*axis, op.padding.*axis, op.stride.*axis, op.dilation.*axis};
  const Index added = op.output_padding.*axis;
  if (const Index limit = std::max(extent.stride, extent.dilation); added >= limit) {
    refuse("output_padding.{} is {}, and less than the stride or the dilation ({}) is needed", name,
           added, limit);
  }
  require_at_least(fmt::format("the output's {} before padding", name), extent.span() + added, 1);
  extent.image = extent.span() + added - 2 * extent.padding;
  require_at_least(fmt::format("the output's {}", name), extent.image, 1);
  return extent;
}

Geometry geometry_of(const ConvTranspose2d& op) {
  require_convolution(op);
  require_at_least("output_padding", op.output_padding, 0);
  return {op.groups, op.out_channels / op.groups, op.in_channels / op.groups,
          extent_of(op, &Size2d::height, "height"), extent_of(op, &Size2d::width, "width")};
}

}  // namespace

Description describe(ConvTranspose2d& op) {
  return {"conv_transpose2d",
          {{"batch", &op.batch},
           {"in_channels", &op.in_channels},
           {"out_channels", &op.out_channels},
           {"input", &op.input},
           {"filter", &op.filter},
           {"padding", &op.padding},
           {"stride", &op.stride},
           {"dilation", &op.dilation},
           {"groups", &op.groups},
           {"bias", &op.bias},
           {"activation", &op.activation},
           {"output_padding", &op.output_padding}}};
}

Task task_of(const ConvTranspose2d& op, Direction direction) {
  return convolution_task({direction, geometry_of(op), op.bias, op.activation, true}, op.batch,
                          convolution_families());
}

}  // namespace detail

Size2d ConvTranspose2d::output_size() const {
  return detail::naming(detail::text_of(*this), [&] { return detail::geometry_of(*this).image(); });
}
std::size_t ConvTranspose2d::input_bytes() const { return detail::forward_bytes(*this, 0); }
std::size_t ConvTranspose2d::weights_bytes() const { return detail::forward_bytes(*this, 1); }
std::size_t ConvTranspose2d::bias_bytes() const { return detail::forward_bytes(*this, 2); }
std::size_t ConvTranspose2d::output_bytes() const { return detail::forward_bytes(*this, 3); }

std::ostream& operator<<(std::ostream& out, const ConvTranspose2d& op) {
  return out << detail::text_of(op);
}

}  // namespace kernpick
