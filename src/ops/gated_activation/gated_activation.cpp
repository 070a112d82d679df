#include <kernpick/ops/gated_activation.hpp>

#include "cores/strided/sheet.hpp"
#include "ops/definition.hpp"

namespace kernpick {
namespace detail {
namespace {

using GatedJob = Job<GatedActivation>;

Index pitch_of(const GatedActivation& op) { return op.row_stride.value_or(op.size); }

void add_steps(Plan& plan, const GatedJob& job, Index width) {
  const auto launch = [&](const char* kernel, auto... tensors) {
    Sheet{job.batch, job.op.size, job.type, job.accumulate, width}.launch(
        plan, "strided/gated.cl", kernel, packed(job.op.activation), int32(pitch_of(job.op)),
        tensors...);
  };
  if (job.is_forward()) return launch("forward", job["gates"], job["values"], job["output"]);
  launch("backward", job["grad_output"], job["gates"], job["values"], job["grad_gates"],
         job["grad_values"]);
}

std::vector<Tensor> tensors_of(const GatedJob& job, Precision /*precision*/) {
  const Shape plain{job.batch, job.op.size},
      spaced = Shape::strided({{job.batch, pitch_of(job.op)}, {job.op.size, 1}});
  const Tolerance tolerance = roundings(16 * steepest_slope(job.op.activation));
  return {reads("gates", spaced, {-4, 4}),
          reads("values", spaced),
          writes("output", plain, tolerance),
          reads("grad_output", plain),
          writes("grad_gates", spaced, tolerance).or_in_place(),
          writes("grad_values", spaced, tolerance).or_in_place()};
}

void require_valid_gates(const GatedActivation& op, Direction direction) {
  require_valid(op.activation, direction != Direction::forward);
  require_at_least("row_stride", pitch_of(op), op.size);
}

Fields fields_of(GatedActivation& op) {
  return {required("batch", &op.batch),
          varying(required("size", &op.size)),
          {"activation", &op.activation},
          varying({"row_stride", &op.row_stride}),
          {"type", &op.type}};
}

Definition<GatedActivation> definition() {
  using F = GatedActivation::ForwardArgs;
  using B = GatedActivation::BackwardArgs;
  return {.name = "gated_activation",
          .fields = fields_of,
          .forward =
              batched<F>({{{"gates", &F::gates}, {"values", &F::values}, {"output", &F::output}}}),
          .backward = batched<B>({{{"grad_output", &B::grad_output},
                                   {"gates", &B::gates},
                                   {"values", &B::values},
                                   {"grad_gates", &B::grad_gates},
                                   {"grad_values", &B::grad_values}}}),
          .require_valid = require_valid_gates,
          .tensors = tensors_of,
          .flops = [](const GatedJob& job) { return 2 * job.batch * job.op.size; },
          .families = map_families<GatedJob, add_steps>,
          .examples = {"batch=7 size=67"}};
}

}  // namespace
}  // namespace detail

const detail::Signature& GatedActivation::signature() {
  static const auto* const made = detail::define(detail::definition());
  return *made;
}

std::size_t GatedActivation::output_bytes() const { return detail::tensor_bytes(*this, "output"); }

std::ostream& operator<<(std::ostream& out, const GatedActivation& op) {
  return detail::print(out, op);
}

}  // namespace kernpick
