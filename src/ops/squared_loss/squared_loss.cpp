#include <kernpick/ops/squared_loss.hpp>

#include <algorithm>

#include "cores/map.hpp"
#include "cores/reduce.hpp"
#include "cores/rows.hpp"
#include "ops/definition.hpp"

namespace kernpick {
namespace detail {
namespace {

using LossJob = Job<SquaredLoss>;

Index elements_in(const LossJob& job) { return job.batch * job.op.size; }
Index cut_length(const LossJob& job) {
  return std::min<Index>(round_up(job.tuned.batch * job.op.size, 4), 4096);
}

void add_forward(Plan& plan, const LossJob& job, const Teams& teams) {
  const Index cuts = ceil_div(elements_in(job), cut_length(job));
  const Address losses = plan.allocate(cuts);
  teams.launch(plan, Program{"norm/squared_loss.cl"}.storing({job.type}), "row_losses", cuts,
               cut_length(job), int32(elements_in(job)), job["input"], job["target"], losses);
  sum_rows(plan, View::dense(losses, 1, cuts, cuts),
           Destination::vector(job["loss"], 1, job.accumulate));
}

void add_forward_reference(Plan& plan, const LossJob& job) {
  const Index group = small_group(plan.device());
  plan.in_stretches(ceil_div(elements_in(job), group), 1, [&](int first, int end) {
    plan.launch(Program{"reference/squared_loss.cl"}.storing({job.type}), "loss", {1, group}, first,
                end, int32(elements_in(job)), int32(job.accumulate || first > 0), job["input"],
                job["target"], job["loss"]);
  });
}

void add_backward(Plan& plan, const LossJob& job, Index width) {
  const Index elements = elements_in(job);
  const CallScalar scale = job.scalar("grad_loss", [elements](Number given) {
    return 2 * given.real / static_cast<float>(elements);
  });
  combine(plan,
          {elements,
           job["input"],
           job["target"],
           job["grad_input"],
           {},
           job.accumulate,
           -1,
           scale,
           job["loss_scale"]},
          width);
}

std::vector<Family<LossJob>> families(Direction direction) {
  if (direction == Direction::backward) return map_families<LossJob, add_backward>(direction);
  return {{"rows", in_teams<LossJob, cut_length, add_forward>},
          {reference_name, always<LossJob, add_forward_reference>}};
}

std::vector<Tensor> tensors_of(const LossJob& job, Precision /*precision*/) {
  const Shape shape{job.batch, job.op.size};
  Tolerance of_gradient = roundings(4);
  of_gradient.absolute /= static_cast<double>(shape.count());
  return {reads("input", shape), reads("target", shape), mean_loss(roundings(32)),
          writes("grad_input", shape, of_gradient).or_in_place(),
          scaling_tensor("loss_scale", job.op.loss_scaling, {0.5, 1})};
}

Fields fields_of(SquaredLoss& op) {
  return {required("batch", &op.batch),
          varying(required("size", &op.size)),
          {"type", &op.type},
          {"loss_scaling", &op.loss_scaling}};
}

Definition<SquaredLoss> definition() {
  using F = SquaredLoss::ForwardArgs;
  using B = SquaredLoss::BackwardArgs;
  return {
      .name = "squared_loss",
      .fields = fields_of,
      .forward = batched<F>({{{"input", &F::input}, {"target", &F::target}, {"loss", &F::loss}}}),
      .backward = batched<B>({.tensors = {{"input", &B::input},
                                          {"target", &B::target},
                                          {"grad_input", &B::grad_input},
                                          {"loss_scale", &B::loss_scale}},
                              .scalars = {{grad_loss, &B::grad_loss}}}),
      .tensors = tensors_of,
      .flops = [](const LossJob& job) { return 3 * elements_in(job); },
      .families = families,
      .examples = {"batch=37 size=331"}};
}

}  // namespace
}  // namespace detail

const detail::Signature& SquaredLoss::signature() {
  static const auto* const made = detail::define(detail::definition());
  return *made;
}

std::size_t SquaredLoss::input_bytes() const { return detail::tensor_bytes(*this, "input"); }
std::size_t SquaredLoss::loss_bytes() const { return detail::tensor_bytes(*this, "loss"); }

std::ostream& operator<<(std::ostream& out, const SquaredLoss& op) {
  return detail::print(out, op);
}

}  // namespace kernpick
