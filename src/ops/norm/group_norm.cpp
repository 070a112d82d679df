#include <kernpick/ops/group_norm.hpp>

#include <algorithm>

#include "ops/strided/operands.hpp"

namespace kernpick::detail::shared {
#include "norm/group_norm.h"
}

namespace kernpick {
namespace detail {
namespace {

using GroupJob = Job<GroupNorm>;

Shape shape_of(const GroupNorm& op) {
  return Shape::images(op.batch, op.channels, 1, op.pixels, op.layout);
}

shared::Grouping grouping_of(const GroupJob& job) {
  const GroupNorm& op = job.op;
  const Shape shape = shape_of(op);
  const std::vector<Dimension>& of = shape.dimensions();
  return {op.batch,
          op.channels,
          op.pixels,
          op.groups,
          packed(JointAxis{1, {of[0].stride, of[1].stride, of[3].stride}}),
          op.epsilon,
          job.accumulate};
}

// Each work-item takes up to `turns` lines, and each channel then has so many partial sums.
struct Lines {
  Lines(const GroupNorm& op, Index width, Index turns)
      : is_along_pixels(op.layout == Layout::nchw && op.pixels > 1),
        parts(is_along_pixels ? round_up(ceil_div(op.pixels, turns), width)
                              : ceil_div(op.pixels, turns)) {
    const Index channels = op.channels;
    axes = is_along_pixels
               ? JointAxes{{parts / width, {0, 0, width, width}}, {channels, {0, 1, 0, parts}}}
               : JointAxes{{ceil_div(channels, width), {0, width, 0, width}},
                           {parts, {0, 0, 1, channels}}};
    axes.push_back({op.batch, {1, 0, 0, channels * parts}});
    partial_sums = op.batch * channels * parts;
  }

  [[nodiscard]] shared::GroupLines described() const {
    return {packed(axes), count_of(axes), is_along_pixels, parts, partial_sums};
  }

  bool is_along_pixels;
  Index parts, partial_sums;
  JointAxes axes;
};

void add_steps(Plan& plan, const GroupJob& job) {
  const GroupNorm& op = job.op;
  const Index width = line_width(plan.device(), {job["input"]}), plane = op.batch * op.channels;
  const Program program = strided_program("norm/group_norm.cl", false, plan.device(), width)
                              .with({{"TYPE", type_code(job["input"])}});
  const auto launch = [&](const char* kernel, Index items, const auto&... values) {
    plan.launch(program, kernel, Grid::covering(items, small_group(plan.device())),
                grouping_of(job), values...);
  };
  const Lines surveyed{op, width, 32}, applied{op, width, plan.device().is_cpu ? 8 : 4};
  const Address planes = plan.allocate(int32(shared::PLANES_OF_GROUPS * plane)),
                partial = plan.allocate(int32(2 * surveyed.partial_sums));
  launch("survey", count_of(surveyed.axes), surveyed.described(), job["input"], job["grad_output"],
         partial);
  const Index parts = surveyed.parts, per_channel = surveyed.is_along_pixels ? parts : 1;
  sum_rows(plan,
           {partial,
            {{2 * op.batch, op.channels * parts}, {op.channels, per_channel}},
            {Level{parts, surveyed.is_along_pixels ? 1 : op.channels}}},
           Destination::vector(planes, 2 * plane, false));

  if (job.is_forward()) {
    launch("forward_formulas", op.batch * op.groups, job["input"], job["weights"], job["bias"],
           job["saved_mean"], job["saved_inverse_std"], planes);
  } else {
    launch("backward_formulas", op.batch * op.groups, job["input"], job["weights"],
           job["saved_mean"], job["saved_inverse_std"], planes);
  }
  for (const auto& [shares, result] : {std::pair{shared::PLANE_OF_PRODUCTS, job["grad_weights"]},
                                       {shared::PLANE_OF_SUM, job["grad_bias"]}}) {
    if (result)
      sum_splits(plan, planes + shares * plane, op.batch,
                 Destination::vector(result, op.channels, job.accumulate));
  }
  if (const Address result = job.is_forward() ? job["output"] : job["grad_input"])
    launch("apply", count_of(applied.axes), applied.described(), job["input"], job["grad_output"],
           planes, result);
}

void add_reference(Plan& plan, const GroupJob& job) {
  const GroupNorm& op = job.op;
  const auto launch = [&](const char* kernel, Index groups, auto... tensors) {
    plan.launch_in_pieces(Program{"reference/group_norm.cl"}.storing({job.type}), kernel,
                          {groups, plan.device().is_cpu ? 1 : small_group(plan.device())},
                          4 * shape_of(op).count() / groups, grouping_of(job), tensors...);
  };
  const Address mean = job["saved_mean"], scale = job["saved_inverse_std"];
  if (job.is_forward())
    return launch("forward", op.batch * op.groups, job["input"], job["weights"], job["bias"], mean,
                  scale, job["output"]);
  // First, since the input's gradient may take the place of what it reads.
  launch("of_weights", op.channels, job["grad_output"], job["input"], mean, scale,
         job["grad_weights"], job["grad_bias"]);
  if (job["grad_input"])
    launch("backward", op.batch * op.groups, job["grad_output"], job["input"], mean, scale,
           job["weights"], job["grad_input"]);
}

std::vector<Tensor> tensors_of(const GroupJob& job, Precision /*precision*/) {
  const GroupNorm& op = job.op;
  require_positive("epsilon", op.epsilon);
  if (op.channels % op.groups != 0)
    refuse("channels is {}, and a multiple of groups ({}) is needed", op.channels, op.groups);
  const Shape shape = shape_of(op), weights{op.channels}, groups{op.batch, op.groups};
  const double gain = normalising_gain(op.channels / op.groups * op.pixels, op.epsilon);
  constexpr float large_mean = 8;
  const Tolerance of_sums =
      sum_tolerance(volume({op.batch, op.pixels}), Precision::float32, DataType::float32, 2);
  std::vector<Tensor> all{reads("input", shape, {.mean = large_mean}), reads("grad_output", shape),
                          writes("output", shape, roundings(64 * gain)).or_in_place(),
                          writes("grad_input", shape, roundings(64 * gain))
                              .or_in_place()
                              .only_if(job.gives("grad_input"))};
  const auto add_float32 = [&](Tensor tensor, bool is_needed = false) {
    const bool is_given = job.gives(tensor.name);
    all.push_back(std::move(tensor).of_type(DataType::float32).only_if(is_needed || is_given));
  };
  for (const char* name : {"weights", "bias"}) add_float32(reads(name, weights));
  for (const char* name : {"grad_weights", "grad_bias"})
    add_float32(writes(name, weights, of_sums));
  const Tensor::Use saved = job.is_forward() ? Tensor::Use::written : Tensor::Use::read;
  add_float32({"saved_mean", saved, groups, roundings(16), {-0.25, 0.25, large_mean}},
              !job.is_forward());
  add_float32({"saved_inverse_std", saved, groups, roundings(64 * gain), {1, 2}},
              !job.is_forward());
  return all;
}

Fields fields_of(GroupNorm& op) {
  return {required("batch", &op.batch),
          required("channels", &op.channels),
          varying(required("pixels", &op.pixels)),
          required("groups", &op.groups),
          {"epsilon", &op.epsilon},
          {"type", &op.type},
          {"layout", &op.layout}};
}

Definition<GroupNorm> definition() {
  using F = GroupNorm::ForwardArgs;
  using B = GroupNorm::BackwardArgs;
  return {.name = "group_norm",
          .fields = fields_of,
          .forward = batched<F>({{{"input", &F::input},
                                  {"weights", &F::weights},
                                  {"bias", &F::bias},
                                  {"output", &F::output},
                                  {"saved_mean", &F::saved_mean},
                                  {"saved_inverse_std", &F::saved_inverse_std}}}),
          .backward = batched<B>({{{"grad_output", &B::grad_output},
                                   {"input", &B::input},
                                   {"weights", &B::weights},
                                   {"saved_mean", &B::saved_mean},
                                   {"saved_inverse_std", &B::saved_inverse_std},
                                   {"grad_input", &B::grad_input},
                                   {"grad_weights", &B::grad_weights},
                                   {"grad_bias", &B::grad_bias}}}),
          .tensors = tensors_of,
          .flops = [](const GroupJob& job) { return 8 * shape_of(job.op).count(); },
          .families = strided_families<GroupJob, add_steps, add_reference>,
          .examples = {"batch=3 channels=10 pixels=131 groups=2"}};
}

}  // namespace
}  // namespace detail

const detail::Signature& GroupNorm::signature() {
  static const auto* const made = detail::define(detail::definition());
  return *made;
}

std::size_t GroupNorm::output_bytes() const { return detail::tensor_bytes(*this, "output"); }
std::size_t GroupNorm::weights_bytes() const { return detail::tensor_bytes(*this, "weights"); }
std::size_t GroupNorm::saved_mean_bytes() const {
  return detail::tensor_bytes(*this, "saved_mean");
}

std::ostream& operator<<(std::ostream& out, const GroupNorm& op) { return detail::print(out, op); }

}  // namespace kernpick
