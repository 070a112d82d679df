#include <algorithm>

#include <kernpick/ops/adaptive_pool2d.hpp>
#include <kernpick/ops/pool3d.hpp>
#include <kernpick/ops/resize2d.hpp>

#include "ops/resampling/resampling.hpp"
#include "ops/strided/operands.hpp"

namespace kernpick {
namespace detail {
namespace {

using Side = shared::Resampled;

constexpr auto poolings = std::to_array<std::string_view>({"average", "max"});

Resampling resampling_of(const Job<Resize2d>& job) {
  const Resize2d& op = job.op;
  const bool is_linear = op.mode == Resize2d::Mode::bilinear;
  if (op.align_corners && !is_linear) refuse("align_corners is only for bilinear resizing");
  const auto along = [&](Index Size2d::*axis) {
    const Index input = op.input.*axis, output = op.output.*axis, corner = op.align_corners ? 1 : 0;
    const float ratio = static_cast<float>(input - corner) /
                        static_cast<float>(std::max<Index>(output - corner, 1));
    return Resampling::between(input, output, ratio,
                               is_linear && !op.align_corners ? (ratio - 1) / 2 : 0);
  };
  return {job,       is_linear ? shared::SPAN_LINEAR : shared::SPAN_NEAREST,
          false,     op.channels,
          op.layout, {Resampling::between(1, 1, 0), along(&Size2d::height), along(&Size2d::width)}};
}

Resampling resampling_of(const Job<AdaptivePool2d>& job) {
  const AdaptivePool2d& op = job.op;
  return {job,
          shared::SPAN_ADAPTIVE,
          op.pooling == Pooling::max,
          op.channels,
          op.layout,
          {Resampling::between(1, 1), Resampling::between(op.input.height, op.output.height),
           Resampling::between(op.input.width, op.output.width)}};
}

Resampling resampling_of(const Job<Pool3d>& job) {
  const Pool3d& op = job.op;
  const auto along = [&](std::size_t axis) {
    const auto size = [&](std::string_view name, const Axes& sizes) {
      return size_in_3d(name, sizes, axis);
    };
    if (op.pooling == Pooling::average && size("dilation", op.dilation) > 1)
      refuse("an average takes no dilation");
    return Resampling::sliding(axes_in_3d[axis], size("input", op.input), size("window", op.window),
                               size("padding", op.padding),
                               size("stride", op.stride.empty() ? op.window : op.stride),
                               size("dilation", op.dilation), op.ceil_mode);
  };
  return {job,
          shared::SPAN_WINDOW,
          op.pooling == Pooling::max,
          op.channels,
          op.layout,
          {along(0), along(1), along(2)},
          op.count_include_pad};
}

// The most inputs that an output reads, or outputs that read an input.
Index most_terms(const Resampling& job) {
  Index terms = 1;
  for (const Side& axis : job.axes) {
    const Index spread =
        job.is_forward() ? ceil_div(axis.input, axis.output) : ceil_div(axis.output, axis.input);
    terms = volume(
        {terms, job.spans == shared::SPAN_WINDOW
                    ? Index{axis.window}
                    : std::min<Index>(2 * spread, job.is_forward() ? axis.input : axis.output)});
  }
  return terms;
}

std::vector<Tensor> tensors_of(const Resampling& job, Precision /*precision*/) {
  const Shape input = job.shape(&Side::input), output = job.shape(&Side::output);
  const auto indices = [&](Tensor tensor, bool is_needed) {
    return std::move(tensor)
        .of_type(DataType::int64)
        .only_if(job.is_max && is_needed,
                 job.is_max ? Tensor::Use::ignored : Tensor::Use::forbidden);
  };
  if (job.is_forward()) {
    return {reads("input", input).in_part_if(true),
            writes("output", output, roundings(job.is_max ? 0 : 16)),
            indices(writes("indices", output, {}), job.gives("indices"))};
  }
  // Few of a trial's indices would lie in their own window, so all name one of the first pixels.
  return {reads("grad_output", output), indices(reads("indices", output, {0, 2}), true),
          writes("grad_input", input, roundings(4 * static_cast<double>(most_terms(job))))};
}

template <class Op>
Fields image_fields(Op& op, const Fields& own) {
  return joined({{required("batch", &op.batch), required("channels", &op.channels),
                  varying(required("input", &op.input))},
                 own,
                 {{"type", &op.type}, {"layout", &op.layout}}});
}

Fields fields_of(Resize2d& op) {
  static constexpr auto modes = std::to_array<std::string_view>({"nearest", "bilinear"});
  return image_fields(op, {varying(required("output", &op.output)),
                           {"mode", Choice{&op.mode, modes}},
                           {"align_corners", &op.align_corners}});
}

Fields fields_of(AdaptivePool2d& op) {
  return image_fields(op,
                      {required("output", &op.output), {"pooling", Choice{&op.pooling, poolings}}});
}

Fields fields_of(Pool3d& op) {
  return image_fields(op, {required("window", &op.window),
                           {"pooling", Choice{&op.pooling, poolings}},
                           {"padding", &op.padding, 0},
                           {"stride", &op.stride, 1},
                           {"dilation", &op.dilation, 1},
                           {"ceil_mode", &op.ceil_mode},
                           {"count_include_pad", &op.count_include_pad}});
}

template <class Op>
Definition<Op, Resampling> definition(std::string_view name, std::string_view example) {
  using F = ResamplingForwardArgs;
  using B = ResamplingBackwardArgs;
  return {.name = name,
          .fields = fields_of,
          .forward = batched<F>(
              {{{"input", &F::input}, {"output", &F::output}, {"indices", &F::indices}}}),
          .backward = batched<B>({{{"grad_output", &B::grad_output},
                                   {"grad_input", &B::grad_input},
                                   {"indices", &B::indices}}}),
          .convert = resampling_of,
          .tensors = tensors_of,
          .flops =
              [](const Resampling& job) {
                return volume({job.shape(job.is_forward() ? &Side::output : &Side::input).count(),
                               most_terms(job)});
              },
          .families = strided_families<Resampling, add_resampling, add_resampling_reference>,
          .examples = {example}};
}

}  // namespace
}  // namespace detail

const detail::Signature& Resize2d::signature() {
  static const auto* const made = detail::define(detail::definition<Resize2d>(
      "resize2d", "batch=2 channels=5 input=7x9 output=16x5 mode=bilinear"));
  return *made;
}

std::size_t Resize2d::input_bytes() const { return detail::tensor_bytes(*this, "input"); }
std::size_t Resize2d::output_bytes() const { return detail::tensor_bytes(*this, "output"); }

std::ostream& operator<<(std::ostream& out, const Resize2d& op) { return detail::print(out, op); }

const detail::Signature& AdaptivePool2d::signature() {
  static const auto* const made = detail::define(detail::definition<AdaptivePool2d>(
      "adaptive_pool2d", "batch=2 channels=5 input=7x9 output=3x4"));
  return *made;
}

std::size_t AdaptivePool2d::input_bytes() const { return detail::tensor_bytes(*this, "input"); }
std::size_t AdaptivePool2d::output_bytes() const { return detail::tensor_bytes(*this, "output"); }

std::ostream& operator<<(std::ostream& out, const AdaptivePool2d& op) {
  return detail::print(out, op);
}

const detail::Signature& Pool3d::signature() {
  static const auto* const made = detail::define(detail::definition<Pool3d>(
      "pool3d", "batch=2 channels=5 input=5x7x9 window=3 pooling=max padding=1 stride=2"));
  return *made;
}

std::size_t Pool3d::input_bytes() const { return detail::tensor_bytes(*this, "input"); }
std::size_t Pool3d::output_bytes() const { return detail::tensor_bytes(*this, "output"); }

std::ostream& operator<<(std::ostream& out, const Pool3d& op) { return detail::print(out, op); }

Axes Pool3d::output_size() const {
  return detail::checked(*this, [&] {
    const auto [z, y, x] = detail::resampling_of(detail::Job<Pool3d>{{}, *this, *this}).axes;
    return Axes{z.output, y.output, x.output};
  });
}

}  // namespace kernpick
