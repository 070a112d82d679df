// The losses that are a mean over all elements.
#include <kernpick/ops/binary_cross_entropy.hpp>
#include <kernpick/ops/squared_loss.hpp>

#include <algorithm>

#include "cores/map.hpp"
#include "cores/reduce.hpp"
#include "cores/rows.hpp"
#include "cores/strided/sheet.hpp"
#include "ops/definition.hpp"

namespace kernpick {
namespace detail {
namespace {

struct LossJob : Invocation {
  bool is_binary;
  Index size, tuned_batch;
  bool loss_scaling;
};

template <class Op>
LossJob job_of(const Job<Op>& job) {
  return {job, std::is_same_v<Op, BinaryCrossEntropy>, job.op.size, job.tuned.batch,
          job.op.loss_scaling};
}

Program program_for(const char* file, const LossJob& job) {
  return Program{file, {{"IS_BINARY", job.is_binary}}}.storing({job.type});
}

Index elements_in(const LossJob& job) { return job.batch * job.size; }
Index cut_length(const LossJob& job) {
  return std::min<Index>(round_up(job.tuned_batch * job.size, 4), 4096);
}

void add_forward(Plan& plan, const LossJob& job, const Teams& teams) {
  const Index cuts = ceil_div(elements_in(job), cut_length(job));
  const Address losses = plan.allocate(cuts);
  teams.launch(plan, program_for("norm/mean_loss.cl", job), "row_losses", cuts, cut_length(job),
               int32(elements_in(job)), job["input"], job["target"], losses);
  sum_rows(plan, View::dense(losses, 1, cuts, cuts),
           Destination::vector(job["loss"], 1, job.accumulate));
}

void add_forward_reference(Plan& plan, const LossJob& job) {
  const Index group = small_group(plan.device());
  plan.in_stretches(ceil_div(elements_in(job), group), 1, [&](int first, int end) {
    plan.launch(program_for("reference/mean_loss.cl", job), "loss", {1, group}, first, end,
                int32(elements_in(job)), int32(job.accumulate || first > 0), job["input"],
                job["target"], job["loss"]);
  });
}

void add_backward(Plan& plan, const LossJob& job, Index width) {
  const Index elements = elements_in(job);
  const CallScalar scale =
      job.scalar("grad_loss", [elements, factor = job.is_binary ? 1.0F : 2.0F](Number given) {
        return factor * given.real / static_cast<float>(elements);
      });
  if (job.is_binary) {
    return Sheet{1, elements, job.type, job.accumulate, width}.launch(
        plan, "strided/binary_loss.cl", "backward", scale, job["loss_scale"], job["input"],
        job["target"], job["grad_input"]);
  }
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
  const Shape shape{job.batch, job.size};
  Tolerance of_gradient = roundings(job.is_binary ? 16 : 4);
  of_gradient.absolute /= static_cast<double>(shape.count());
  return {reads("input", shape), reads("target", shape), mean_loss(roundings(32)),
          writes("grad_input", shape, of_gradient).or_in_place(),
          scaling_tensor("loss_scale", job.loss_scaling, {0.5, 1})};
}

template <class Op>
Fields fields_of(Op& op) {
  return {required("batch", &op.batch),
          varying(required("size", &op.size)),
          {"type", &op.type},
          {"loss_scaling", &op.loss_scaling}};
}

template <class Op>
Definition<Op, LossJob> definition(std::string_view name) {
  using F = SquaredLoss::ForwardArgs;
  using B = SquaredLoss::BackwardArgs;
  return {
      .name = name,
      .fields = fields_of,
      .forward = batched<F>({{{"input", &F::input}, {"target", &F::target}, {"loss", &F::loss}}}),
      .backward = batched<B>({.tensors = {{"input", &B::input},
                                          {"target", &B::target},
                                          {"grad_input", &B::grad_input},
                                          {"loss_scale", &B::loss_scale}},
                              .scalars = {{grad_loss, &B::grad_loss}}}),
      .convert = job_of,
      .tensors = tensors_of,
      .flops = [](const LossJob& job) { return 3 * elements_in(job); },
      .families = families,
      .examples = {"batch=37 size=331"}};
}

}  // namespace
}  // namespace detail

const detail::Signature& SquaredLoss::signature() {
  static const auto* const made = detail::define(detail::definition<SquaredLoss>("squared_loss"));
  return *made;
}

std::size_t SquaredLoss::input_bytes() const { return detail::tensor_bytes(*this, "input"); }
std::size_t SquaredLoss::loss_bytes() const { return detail::tensor_bytes(*this, "loss"); }

std::ostream& operator<<(std::ostream& out, const SquaredLoss& op) {
  return detail::print(out, op);
}

const detail::Signature& BinaryCrossEntropy::signature() {
  static const auto* const made =
      detail::define(detail::definition<BinaryCrossEntropy>("binary_cross_entropy"));
  return *made;
}

std::size_t BinaryCrossEntropy::input_bytes() const { return detail::tensor_bytes(*this, "input"); }
std::size_t BinaryCrossEntropy::loss_bytes() const { return detail::tensor_bytes(*this, "loss"); }

std::ostream& operator<<(std::ostream& out, const BinaryCrossEntropy& op) {
  return detail::print(out, op);
}

}  // namespace kernpick
