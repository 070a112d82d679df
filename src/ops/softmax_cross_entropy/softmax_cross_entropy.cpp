#include <algorithm>
#include <ostream>

#include "cores/reduce.hpp"
#include "ops/operations.hpp"
#include "ops/rules.hpp"
#include "plan/family.hpp"

namespace kernpick {
namespace detail {
namespace {

using Job = PlainJob<SoftmaxCrossEntropy>;
using Use = Tensor::Use;
constexpr Address logits{0}, labels{1}, result{2};
constexpr CallScalar grad_loss{0};

void add_forward(Plan& plan, const Job& job, Index lanes) {
  const Index batch = job.request.batch;
  const Address losses = plan.allocate(batch);
  plan.launch(Program{"cross_entropy.cl"}, "row_losses",
              Grid::covering(batch * lanes, small_group(plan.device())), int32(batch),
              int32(job.op.classes), int32(lanes), logits, labels, losses);
  sum_rows(plan, View::dense(losses, 1, batch, batch),
           Destination::vector(result, 1, job.request.accumulate));
}

void add_backward(Plan& plan, const Job& job, Index lanes) {
  const Index batch = job.request.batch;
  plan.launch(Program{"cross_entropy.cl"}, "backward",
              Grid::covering(batch * lanes, small_group(plan.device())), int32(batch),
              int32(job.op.classes), int32(lanes), grad_loss, int32(job.request.accumulate), logits,
              labels, result);
}

// One choice for each number of work-items to a row. They share a program.
template <void (*add_steps)(Plan&, const Job&, Index)>
Offer<Job> offer_rows(const Job& job, const Target& target) {
  Offer<Job> offer;
  for (const Index lanes : {256, 32, 8, 1}) {
    if (lanes > std::min(job.op.classes, small_group(target.device))) continue;
    offer.choices.push_back(
        {std::to_string(lanes), lanes == 1 || !target.device.is_cpu,
         [lanes](Plan& plan, const Job& each) { add_steps(plan, each, lanes); }});
  }
  return offer;
}

void add_forward_reference(Plan& plan, const Job& job) {
  plan.launch(Program{"cross_entropy_reference.cl"}, "forward", {1, small_group(plan.device())},
              int32(job.request.batch), int32(job.op.classes), int32(job.request.accumulate),
              logits, labels, result);
}

void add_backward_reference(Plan& plan, const Job& job) {
  plan.launch(Program{"cross_entropy_reference.cl"}, "backward",
              Grid::covering(job.request.batch, small_group(plan.device())),
              int32(job.request.batch), int32(job.op.classes), grad_loss,
              int32(job.request.accumulate), logits, labels, result);
}

std::vector<Tensor> tensors_of(const SoftmaxCrossEntropy& op, Direction direction, Index batch) {
  require_at_least("batch", batch, 1);
  const Index elements = elements_of("logits", {batch, op.classes});
  Tolerance tolerance = roundings(32);
  if (direction == Direction::backward) tolerance.absolute /= static_cast<double>(batch);
  // The largest float below the count, since a trial's labels are rounded down.
  const Values classes{0, static_cast<float>(op.classes) * (1 - 0x1p-23F), true};
  return {{"logits", Use::read, elements, {}, {-4, 4}},
          {"labels", Use::read, batch, {}, classes},
          direction == Direction::forward
              ? Tensor{"loss", Use::written, 1, tolerance}
              : Tensor{"grad_logits", Use::written, elements, tolerance}};
}

}  // namespace

Description describe(SoftmaxCrossEntropy& op) {
  return {"softmax_cross_entropy", {{"batch", &op.batch}, {"classes", &op.classes}}};
}

Task task_of(const SoftmaxCrossEntropy& op, Direction direction) {
  const bool forward = direction == Direction::forward;
  require_at_least("batch", op.batch, 1);
  require_at_least("classes", op.classes, 1);
  Task task;
  task.batch = op.batch;
  task.flops = 4 * static_cast<double>(op.batch * op.classes);
  task.trial_scalars = {0.75F};
  task.tensors = [op, direction](Index batch, Precision) {
    return tensors_of(op, direction, batch);
  };
  task.candidates =
      enlist_plain(op, op.batch,
                   {{"rows", forward ? offer_rows<add_forward> : offer_rows<add_backward>},
                    {reference_name, forward ? always<Job, add_forward_reference>
                                             : always<Job, add_backward_reference>}});
  return task;
}

}  // namespace detail

std::size_t SoftmaxCrossEntropy::logits_bytes() const { return detail::forward_bytes(*this, 0); }
std::size_t SoftmaxCrossEntropy::labels_bytes() const { return detail::forward_bytes(*this, 1); }
std::size_t SoftmaxCrossEntropy::loss_bytes() const { return detail::forward_bytes(*this, 2); }

std::ostream& operator<<(std::ostream& out, const SoftmaxCrossEntropy& op) {
  return out << detail::text_of(op);
}

}  // namespace kernpick
