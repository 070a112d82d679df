#include <algorithm>

#include <kernpick/ops/avg_pool2d.hpp>
#include <kernpick/ops/max_pool2d.hpp>

#include "ops/definition.hpp"
#include "ops/pool2d/pool.hpp"
#include "ops/resampling/resampling.hpp"

namespace kernpick {
namespace detail {
namespace {

Resampling::Axis windows_along(const Pool& op, Index Size2d::*axis, std::string_view name) {
  return Resampling::sliding(name, op.input.*axis, op.window.*axis, op.padding.*axis,
                             op.stride.*axis, op.dilation.*axis, op.ceil_mode);
}

// Only the resampling kernels give indices.
std::vector<Family<Pool>> max_families(Direction direction) {
  std::vector<Family<Pool>> families = pool_families(direction);
  if (direction != Direction::forward) return families;
  families.insert(families.end() - 1,
                  {"strided", [](const Pool&, const Target&) {
                     return CandidateList<Pool>{.declined = "is for giving indices"};
                   }});
  for (Family<Pool>& family : families) {
    family.candidates = [usual = family](const Pool& tuned,
                                         const Target& target) -> CandidateList<Pool> {
      if (!tuned.has_indices) return usual.candidates(tuned, target);
      if (usual.name != "strided" && usual.name != reference_name)
        return {.declined = "gives no indices"};
      const auto add_steps =
          usual.name == reference_name ? add_resampling_reference : add_resampling;
      return {{{"", true, [add_steps](Plan& plan, const Pool& job) {
                  add_steps(plan, {job,
                                   shared::SPAN_WINDOW,
                                   true,
                                   job.channels,
                                   job.layout,
                                   {Resampling::between(1, 1),
                                    windows_along(job, &Size2d::height, "height"),
                                    windows_along(job, &Size2d::width, "width")}});
                }}}};
    };
  }
  return families;
}

template <class Op>
Pool pool_of(const Job<Op>& job) {
  const Op& op = job.op;
  constexpr bool is_max = std::is_same_v<Op, MaxPool2d>;
  Pool pool{
      job, is_max, op.channels, op.input, op.window, op.padding, op.stride.value_or(op.window)};
  pool.ceil_mode = op.ceil_mode;
  pool.layout = op.channels > 1 ? op.layout : Layout::nchw;  // with one, they are the same
  if constexpr (is_max) {
    pool.dilation = op.dilation;
    pool.has_indices = op.indices;
  } else {
    pool.counts_padding = op.count_include_pad;
  }
  pool.output = {windows_along(pool, &Size2d::height, "height").output,
                 windows_along(pool, &Size2d::width, "width").output};
  Shape{op.window.height, op.window.width}.require_valid("window", false);
  return pool;
}

std::vector<Tensor> tensors_of(const Pool& job, Precision /*precision*/) {
  const Shape input =
      Shape::images(job.batch, job.channels, job.input.height, job.input.width, job.layout);
  const Shape output =
      Shape::images(job.batch, job.channels, job.output.height, job.output.width, job.layout);
  const auto skips = [&](Index Size2d::*axis) {
    return skips_pixels(job.window.*axis, job.stride.*axis, job.dilation.*axis);
  };
  const bool skips_any = skips(&Size2d::height) || skips(&Size2d::width);
  if (job.is_forward()) {
    // A mean shows a long running sum, and a negative one a largest element that starts as 0.
    return {reads("input", input, {.mean = job.is_max ? -2.0F : 1.0F}).in_part_if(skips_any),
            writes("output", output, roundings(job.is_max ? 0 : 8)),
            writes("indices", output, {})
                .of_type(DataType::int64)
                .only_if(job.has_indices, Tensor::Use::forbidden)};
  }
  const Index windows_over_a_pixel =
      taps_of_a_phase(job.window.height, job.stride.height, job.dilation.height) *
      taps_of_a_phase(job.window.width, job.stride.width, job.dilation.width);
  return {reads("input", input).in_part_if(skips_any), reads("grad_output", output),
          writes("grad_input", input, roundings(2 * static_cast<double>(windows_over_a_pixel)))};
}

Index flops_of(const Pool& job) {
  return volume({job.batch, job.channels, job.output.height, job.output.width, job.taps()});
}

template <class Op>
Size2d output_size_of(const Op& op) {
  return checked(op, [&] { return pool_of(Job<Op>{{}, op, op}).output; });
}

// The window of a global pooling varies with its input.
template <class Op>
Fields window_fields(Op& op, const Field& first_own, const Field& second_own) {
  return {required("batch", &op.batch),
          required("channels", &op.channels),
          varying(required("input", &op.input)),
          varying(required("window", &op.window), op.window == op.input),
          {"padding", &op.padding, 0},
          {"stride", &op.stride, 1},
          first_own,
          second_own,
          {"type", &op.type},
          {"layout", &op.layout}};
}

Fields fields_of(MaxPool2d& op) {
  return joined({window_fields(op, {"dilation", &op.dilation, 1}, {"ceil_mode", &op.ceil_mode}),
                 {{"indices", &op.indices}}});
}

Fields fields_of(AvgPool2d& op) {
  return window_fields(op, {"ceil_mode", &op.ceil_mode},
                       {"count_include_pad", &op.count_include_pad});
}

Definition<MaxPool2d, Pool> max_pool2d() {
  using F = MaxPool2d::ForwardArgs;
  using B = MaxPool2d::BackwardArgs;
  return {
      .name = "max_pool2d",
      .fields = fields_of,
      .forward =
          batched<F>({{{"input", &F::input}, {"output", &F::output}, {"indices", &F::indices}}}),
      .backward = batched<B>({{{"grad_output", &B::grad_output},
                               {"input", &B::input},
                               {"grad_input", &B::grad_input}}}),
      .convert = pool_of<MaxPool2d>,
      .tensors = tensors_of,
      .flops = flops_of,
      .families = max_families,
      .examples = {"batch=3 channels=5 input=11x14 window=2",
                   "batch=2 channels=3 input=13x9 window=3 padding=1 stride=2",
                   "batch=2 channels=3 input=7x9 window=7x9",
                   "batch=2 channels=3 input=13x9 window=3 stride=2x3 dilation=2 ceil_mode=true"}};
}

Definition<AvgPool2d, Pool> avg_pool2d() {
  using F = AvgPool2d::ForwardArgs;
  using B = AvgPool2d::BackwardArgs;
  return {
      .name = "avg_pool2d",
      .fields = fields_of,
      .forward = batched<F>({{{"input", &F::input}, {"output", &F::output}}}),
      .backward = batched<B>({{{"grad_output", &B::grad_output}, {"grad_input", &B::grad_input}}}),
      .convert = pool_of<AvgPool2d>,
      .tensors = tensors_of,
      .flops = flops_of,
      .families = pool_families,
      .examples = {"batch=2 channels=3 input=13x9 window=3 padding=1 stride=2",
                   "batch=2 channels=3 input=12x9 window=3 padding=1 stride=2 ceil_mode=true "
                   "count_include_pad=false",
                   "batch=2 channels=3 input=7x9 window=7x9"}};
}

}  // namespace
}  // namespace detail

const detail::Signature& MaxPool2d::signature() {
  static const auto* const made = detail::define(detail::max_pool2d());
  return *made;
}

Size2d MaxPool2d::output_size() const { return detail::output_size_of(*this); }
std::size_t MaxPool2d::input_bytes() const { return detail::tensor_bytes(*this, "input"); }
std::size_t MaxPool2d::output_bytes() const { return detail::tensor_bytes(*this, "output"); }

std::ostream& operator<<(std::ostream& out, const MaxPool2d& op) { return detail::print(out, op); }

const detail::Signature& AvgPool2d::signature() {
  static const auto* const made = detail::define(detail::avg_pool2d());
  return *made;
}

Size2d AvgPool2d::output_size() const { return detail::output_size_of(*this); }
std::size_t AvgPool2d::input_bytes() const { return detail::tensor_bytes(*this, "input"); }
std::size_t AvgPool2d::output_bytes() const { return detail::tensor_bytes(*this, "output"); }

std::ostream& operator<<(std::ostream& out, const AvgPool2d& op) { return detail::print(out, op); }

}  // namespace kernpick
