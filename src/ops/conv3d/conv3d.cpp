#include <kernpick/ops/conv3d.hpp>

#include "ops/conv2d/convolution.hpp"
#include "ops/conv3d/volumes.hpp"
#include "ops/strided/operands.hpp"

namespace kernpick::detail::shared {
#include "reference/conv3d.h"
}

namespace kernpick {
namespace detail {
namespace {

Volumes volumes_of(const Job<Conv3d>& job) {
  const Conv3d& op = job.op;
  require_groups(op.in_channels, op.out_channels, op.groups);
  const auto along = [&](std::size_t axis) {
    const auto size = [&](std::string_view name, const Axes& sizes) {
      return size_in_3d(name, sizes, axis);
    };
    return extent_of(axes_in_3d[axis], {size("input", op.input), size("filter", op.filter), 0,
                                        size("padding", op.padding), size("stride", op.stride),
                                        size("dilation", op.dilation)});
  };
  return {job,
          {op.groups, op.in_channels / op.groups, op.out_channels / op.groups, along(1), along(2)},
          along(0),
          op.bias,
          op.layout};
}

// The most products in one result.
Index terms_of(const Volumes& job) {
  if (job.direction == Direction::backprop_weights)
    return volume({job.batch, area(job.outputs().size)});
  return volume({job.is_forward() ? job.geometry.channels : job.geometry.out_channels,
                 area(job.filters().size)});
}

void add_plainly(Plan& plan, const Volumes& job) {
  const auto sliding = [](const Extent& axis) {
    return shared::Sliding{axis.input,   axis.filter, axis.output,
                           axis.padding, axis.stride, axis.dilation};
  };
  const auto strides = [](const Images& of) {
    return packed(JointAxis{1, {of.image_stride(), of.channel_stride(), of.pixel_stride()}});
  };
  const auto& [groups, channels, out_channels, y, x] = job.geometry;
  const shared::Volumes volumes{job.batch,
                                groups,
                                channels,
                                out_channels,
                                sliding(job.z),
                                sliding(y),
                                sliding(x),
                                strides(job.inputs()),
                                strides(job.filters()),
                                strides(job.outputs()),
                                job.accumulate};
  const Index group = plan.device().is_cpu ? 1 : small_group(plan.device());
  const auto launch = [&](const char* kernel, const Images& results, Index lanes, auto... tensors) {
    plan.launch_in_pieces(Program{"reference/conv3d.cl"}.storing({job.type}), kernel,
                          Grid::covering(results.elements() * lanes, group),
                          terms_of(job) * group / lanes, volumes, tensors...);
  };
  if (job.is_forward())
    return launch("to_output", job.outputs(), 1, job["input"], job["weights"], job["bias"],
                  job["output"]);
  if (job.direction == Direction::backward)
    return launch("to_input", job.inputs(), 1, job["grad_output"], job["weights"],
                  job["grad_input"]);
  launch("to_weights", job.filters(), group, job["input"], job["grad_output"], job["grad_weights"],
         job["grad_bias"]);
}

// Stacks fill the blocks better where channels are few, so the best guess of them stays standard.
CandidateList<Volumes> unstacked_first(std::vector<CandidateFor<Volumes>> unstacked,
                                       CandidateList<Volumes> stacked) {
  if (unstacked.empty()) return stacked;
  for (std::size_t rank = 1; rank < stacked.list.size(); ++rank)
    stacked.list[rank].standard = false;
  std::ranges::move(stacked.list, std::back_inserter(unstacked));
  return {std::move(unstacked)};
}

std::vector<Family<Volumes>> families(Direction /*direction*/) {
  std::vector<Family<Volumes>> all = stacked_families();
  for (Family<Volumes>& family : all) {
    const auto* loops = std::ranges::find(main_loop_families, family.name, &MainLoopFamily::name);
    if (loops == main_loop_families.end()) continue;
    family.candidates = [loops, stacked = family.candidates](const Volumes& tuned,
                                                             const Target& target) {
      return unstacked_first(unstacked_candidates(tuned, target, *loops), stacked(tuned, target));
    };
  }
  all.push_back({reference_name, always<Volumes, add_plainly>});
  return all;
}

std::vector<Tensor> tensors_of(const Volumes& job, Precision precision) {
  const auto shape_of = [](const Images& of) {
    return Shape::images(of.count, of.channels, of.size.height, of.size.width, of.layout);
  };
  const Shape input = shape_of(job.inputs()), weights = shape_of(job.filters()),
              output = shape_of(job.outputs()), bias{job.outputs().channels};
  const Tolerance tolerance = sum_tolerance(terms_of(job), precision, job.type);
  return {reads("input", input, trial_factors).in_part_if(true),
          reads("weights", weights, trial_factors),
          reads("bias", bias).only_if(job.bias, Tensor::Use::forbidden),
          writes("output", output, tolerance).only_if(job.is_forward()),
          reads("pre_activation", output).only_if(false, Tensor::Use::forbidden),
          reads("grad_output", output, trial_factors),
          writes("grad_input", input, tolerance),
          writes("grad_weights", weights, tolerance),
          writes("grad_bias", bias, tolerance).only_if(job.bias, Tensor::Use::forbidden)};
}

Fields fields_of(Conv3d& op) {
  return filter_fields(op, {{"type", &op.type}, {"layout", &op.layout}});
}

Definition<Conv3d, Volumes> definition() {
  return {.name = "conv3d",
          .fields = fields_of,
          .forward = weighted_arguments(Direction::forward),
          .backward = weighted_arguments(Direction::backward),
          .backprop_weights = weighted_arguments(Direction::backprop_weights),
          .convert = volumes_of,
          .tensors = tensors_of,
          .flops =
              [](const Volumes& job) {
                return volume({2, job.batch, area(job.outputs().size), job.filters().count,
                               job.geometry.channels, area(job.filters().size)});
              },
          .families = families,
          .examples = {"batch=2 in_channels=19 out_channels=35 input=5x6x7 filter=3 padding=1 "
                       "stride=2x1x1 bias=true"}};
}

}  // namespace
}  // namespace detail

const detail::Signature& Conv3d::signature() {
  static const auto* const made = detail::define(detail::definition());
  return *made;
}

std::size_t Conv3d::input_bytes() const { return detail::tensor_bytes(*this, "input"); }
std::size_t Conv3d::weights_bytes() const { return detail::tensor_bytes(*this, "weights"); }
std::size_t Conv3d::bias_bytes() const { return detail::tensor_bytes(*this, "bias"); }
std::size_t Conv3d::output_bytes() const { return detail::tensor_bytes(*this, "output"); }

std::ostream& operator<<(std::ostream& out, const Conv3d& op) { return detail::print(out, op); }

Axes Conv3d::output_size() const {
  return detail::checked(*this, [&] {
    const detail::Volumes volumes = detail::volumes_of(detail::Job<Conv3d>{{}, *this, *this});
    return Axes{volumes.z.output, volumes.geometry.y.output, volumes.geometry.x.output};
  });
}

}  // namespace kernpick
