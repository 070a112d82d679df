#include <kernpick/ops/conv_transpose2d.hpp>

#include <algorithm>

#include "ops/conv2d/convolution.hpp"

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
  extent.input = extent.span() + added - 2 * extent.padding;
  require_at_least(fmt::format("the output's {}", name), extent.input, 1);
  return extent;
}

Geometry geometry_of(const ConvTranspose2d& op) {
  require_groups(op.in_channels, op.out_channels, op.groups);
  return {op.groups, op.out_channels / op.groups, op.in_channels / op.groups,
          extent_of(op, &Size2d::height, "height"), extent_of(op, &Size2d::width, "width")};
}

Convolution convolution_of(const Job<ConvTranspose2d>& job) {
  return {job,
          geometry_of(job.op),
          job.op.bias,
          job.op.activation,
          job.op.weights_type.value_or(job.type),
          job.op.layout,
          true};
}

Fields fields_of(ConvTranspose2d& op) {
  return fields_in_2d(op, {"output_padding", &op.output_padding, 0});
}

Definition<ConvTranspose2d, Convolution> definition() {
  return convolution("conv_transpose2d", fields_of, convolution_of, convolution_families,
                     {"batch=2 in_channels=9 out_channels=5 input=7x6 filter=3 padding=1 stride=2 "
                      "output_padding=1 bias=true"});
}

}  // namespace
}  // namespace detail

const detail::Signature& ConvTranspose2d::signature() {
  static const auto* const made = detail::define(detail::definition());
  return *made;
}

Size2d ConvTranspose2d::output_size() const {
  return detail::checked(*this, [&] { return detail::geometry_of(*this).input(); });
}
std::size_t ConvTranspose2d::input_bytes() const { return detail::tensor_bytes(*this, "input"); }
std::size_t ConvTranspose2d::weights_bytes() const {
  return detail::tensor_bytes(*this, "weights");
}
std::size_t ConvTranspose2d::bias_bytes() const { return detail::tensor_bytes(*this, "bias"); }
std::size_t ConvTranspose2d::output_bytes() const { return detail::tensor_bytes(*this, "output"); }

std::ostream& operator<<(std::ostream& out, const ConvTranspose2d& op) {
  return detail::print(out, op);
}

}  // namespace kernpick
