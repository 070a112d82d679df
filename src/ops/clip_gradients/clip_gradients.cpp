#include <kernpick/ops/clip_gradients.hpp>

#include "cores/strided/sheet.hpp"
#include "ops/definition.hpp"

namespace kernpick {
namespace detail {
namespace {

using ClipJob = Job<ClipGradients>;

void add_steps(Plan& plan, const ClipJob& job, Index width) {
  Sheet{1, job.op.size, job.type, false, width}.launch(
      plan, "strided/clip.cl", "clip", job.op.max_norm, job["norm"], job["grad_weights"]);
}

std::vector<Tensor> tensors_of(const ClipJob& job, Precision /*precision*/) {
  // A call that does not clip touches no gradient.
  return {
      updates("grad_weights", {job.op.size}, roundings(4)).in_part_if(true),
      reads("norm", {1}, {2 * job.op.max_norm, 3 * job.op.max_norm}).of_type(DataType::float32)};
}

Fields fields_of(ClipGradients& op) {
  return {varying(required("size", &op.size)), {"max_norm", &op.max_norm}, {"type", &op.type}};
}

Definition<ClipGradients> definition() {
  using F = ClipGradients::ForwardArgs;
  return {.name = "clip_gradients",
          .fields = fields_of,
          .forward = arguments_of<F>({{{"grad_weights", &F::grad_weights}, {"norm", &F::norm}}}),
          .require_valid = [](const ClipGradients& op,
                              Direction) { require_positive("max_norm", op.max_norm); },
          .tensors = tensors_of,
          .flops = [](const ClipJob& job) { return job.op.size; },
          .families = map_families<ClipJob, add_steps>,
          .examples = {"size=1031"}};
}

}  // namespace
}  // namespace detail

const detail::Signature& ClipGradients::signature() {
  static const auto* const made = detail::define(detail::definition());
  return *made;
}

std::ostream& operator<<(std::ostream& out, const ClipGradients& op) {
  return detail::print(out, op);
}

}  // namespace kernpick
