#include <kernpick/ops/conv2d.hpp>

#include "ops/conv2d/convolution.hpp"

namespace kernpick {
namespace detail {
namespace {

Extent extent_along(const Conv2d& op, Index Size2d::*axis, std::string_view name) {
  return extent_of(
      name,
      {op.input.*axis, op.filter.*axis, 0, op.padding.*axis, op.stride.*axis, op.dilation.*axis},
      op.extra_padding.*axis);
}

Geometry geometry_of(const Conv2d& op) {
  require_groups(op.in_channels, op.out_channels, op.groups);
  return {op.groups, op.in_channels / op.groups, op.out_channels / op.groups,
          extent_along(op, &Size2d::height, "height"), extent_along(op, &Size2d::width, "width")};
}

Convolution convolution_of(const Job<Conv2d>& job) {
  return {job,
          geometry_of(job.op),
          job.op.bias,
          job.op.activation,
          job.op.weights_type.value_or(job.type),
          job.op.layout};
}

Fields fields_of(Conv2d& op) { return fields_in_2d(op, {"extra_padding", &op.extra_padding, 0}); }

Definition<Conv2d, Convolution> definition() {
  return convolution(
      "conv2d", fields_of, convolution_of, convolution_families,
      // NOLINTNEXTLINE(bugprone-suspicious-missing-comma): the long texts take two lines
      {"batch=3 in_channels=19 out_channels=35 input=13x11 filter=3 padding=1 bias=true "
       "activation=relu",
       "batch=2 in_channels=17 out_channels=18 input=9x14 filter=5 padding=2",
       "batch=3 in_channels=1 out_channels=7 input=15x17 filter=5 bias=true",
       "batch=5 in_channels=76 out_channels=33 input=9x7 filter=1",
       "batch=2 in_channels=3 out_channels=21 input=23x18 filter=7x4 padding=3x1 stride=2x3 "
       "bias=true activation=tanh",
       "batch=2 in_channels=15 out_channels=21 input=12x13 filter=3x2 padding=2x0 dilation=2 "
       "groups=3 extra_padding=1",
       "batch=3 in_channels=11 out_channels=11 input=14x19 filter=3 padding=1 groups=11 bias=true "
       "activation=leaky_relu",
       "batch=2 in_channels=5 out_channels=10 input=17x15 filter=3 padding=1 stride=2 groups=5"});
}

}  // namespace
}  // namespace detail

const detail::Signature& Conv2d::signature() {
  static const auto* const made = detail::define(detail::definition());
  return *made;
}

Size2d Conv2d::output_size() const {
  return detail::checked(*this, [&] { return detail::geometry_of(*this).output(); });
}
std::size_t Conv2d::input_bytes() const { return detail::tensor_bytes(*this, "input"); }
std::size_t Conv2d::weights_bytes() const { return detail::tensor_bytes(*this, "weights"); }
std::size_t Conv2d::bias_bytes() const { return detail::tensor_bytes(*this, "bias"); }
std::size_t Conv2d::output_bytes() const { return detail::tensor_bytes(*this, "output"); }

std::ostream& operator<<(std::ostream& out, const Conv2d& op) { return detail::print(out, op); }

}  // namespace kernpick
