#include <kernpick/ops/softmax_cross_entropy.hpp>

#include <algorithm>

#include "cores/reduce.hpp"
#include "cores/rows.hpp"
#include "cores/short_rows.hpp"
#include "ops/definition.hpp"

namespace kernpick {
namespace detail {
namespace {

using LossJob = Job<SoftmaxCrossEntropy>;

Index classes_of(const LossJob& job) { return job.op.classes; }

Program rows_program(const LossJob& job) {
  return Program{"norm/cross_entropy.cl"}.storing({job.type});
}

Program reference_program(const LossJob& job) {
  return Program{"reference/cross_entropy.cl"}.storing({job.type});
}

// The number of rows that the mean is taken over, as a float in scratch.
Address count_labels(Plan& plan, const LossJob& job) {
  plan.require(support_program());  // a larger batch has several stretches
  const Index length = std::min<Index>(job.batch, 8192);
  const Index stretches = ceil_div(job.batch, length);
  const Address counts = plan.allocate(stretches + 1);
  const Teams teams = teams_for(plan.device(), job.op.classes, job.type).front();
  teams.sharing(length, 4).launch(plan, rows_program(job), "count_labels", stretches, length,
                                  int32(job.batch), int32(job.op.ignore_index), job["labels"],
                                  counts);
  if (stretches == 1) return counts;
  sum_rows(plan, View::dense(counts, 1, stretches, stretches),
           Destination::vector(counts + stretches, 1, false));
  return counts + stretches;
}

void sum_losses(Plan& plan, const LossJob& job, Address losses, Index count) {
  sum_rows(plan, View::dense(losses, 1, count, count),
           Destination::vector(job["loss"], 1, job.accumulate));
}

void add_rows(Plan& plan, const LossJob& job, const Teams& teams) {
  const Program program = rows_program(job);
  const Index batch = job.batch, classes = job.op.classes;
  const int ignored = int32(job.op.ignore_index);
  const Address count = count_labels(plan, job);
  const Address surveys = teams.survey(plan, 2, program, "survey", batch, classes, job["logits"]);
  if (!job.is_forward()) {
    return teams.launch(plan, program, "backward", batch, classes, ignored, job.scalar("grad_loss"),
                        int32(job.accumulate), job["logits"], job["labels"], count,
                        job["loss_scale"], job["grad_logits"], surveys);
  }
  const Address losses = plan.allocate(batch);
  teams.launch_per_row(plan, program, "row_losses", batch, classes, ignored, job["logits"],
                       job["labels"], count, losses, surveys);
  sum_losses(plan, job, losses, batch);
}

void add_tiles(Plan& plan, const LossJob& job, const Tiles& tiles) {
  const Program program = Program{"norm/cross_entropy_short.cl"}.storing({job.type});
  const Index batch = job.batch, classes = job.op.classes;
  const int ignored = int32(job.op.ignore_index);
  const Address count = count_labels(plan, job);
  if (!job.is_forward()) {
    return tiles.launch(plan, program, "backward", batch, classes, ignored, job.scalar("grad_loss"),
                        int32(job.accumulate), job["logits"], job["labels"], count,
                        job["loss_scale"], job["grad_logits"]);
  }
  const Address losses = plan.allocate(tiles.count(batch, classes));
  tiles.launch(plan, program, "tile_losses", batch, classes, ignored, job["logits"], job["labels"],
               count, losses);
  sum_losses(plan, job, losses, tiles.count(batch, classes));
}

// The same count, as an int; nowhere if there is no room, since a reference must do without
// scratch.
Address count_labels_plainly(Plan& plan, const LossJob& job) {
  if (plan.room_for(1) == 0) return {};
  const Address count = plan.allocate(1, DataType::int32);
  plan.in_stretches(job.batch, 1, [&](int first, int end) {
    plan.launch(reference_program(job), "count_labels", {}, first, end, int32(job.op.ignore_index),
                job["labels"], count);
  });
  return count;
}

void add_forward_reference(Plan& plan, const LossJob& job) {
  const Index group = small_group(plan.device());
  const Address count = count_labels_plainly(plan, job);
  plan.in_stretches(ceil_div(job.batch, group), 2 * job.op.classes, [&](int first, int end) {
    plan.launch(reference_program(job), "forward", {1, group}, first, end, int32(job.batch),
                int32(job.op.classes), int32(job.op.ignore_index),
                int32(job.accumulate || first > 0), job["logits"], job["labels"], count,
                job["loss"]);
  });
}

void add_backward_reference(Plan& plan, const LossJob& job) {
  const Index group = small_group(plan.device());
  const Address count = count_labels_plainly(plan, job);
  plan.launch_in_pieces(reference_program(job), "backward", Grid::covering(job.batch, group),
                        3 * group * job.op.classes, int32(job.batch), int32(job.op.classes),
                        int32(job.op.ignore_index), job.scalar("grad_loss"), int32(job.accumulate),
                        job["logits"], job["labels"], count, job["loss_scale"], job["grad_logits"]);
}

std::vector<Family<LossJob>> families(Direction direction) {
  return {
      {"short_rows", in_tiles<LossJob, classes_of, add_tiles>},
      {"long_rows", in_stretches<LossJob, classes_of, add_rows>},
      {"rows", in_teams<LossJob, classes_of, add_rows>},
      {reference_name, direction == Direction::forward ? always<LossJob, add_forward_reference>
                                                       : always<LossJob, add_backward_reference>}};
}

std::vector<Tensor> tensors_of(const LossJob& job, Precision /*precision*/) {
  const Shape shape{job.batch, job.op.classes};
  Tolerance of_gradient = roundings(32);
  of_gradient.absolute /= static_cast<double>(job.batch);
  // The largest float below the count, since a trial's labels are rounded down.
  const Values classes{.low = 0,
                       .high = static_cast<float>(job.op.classes) * (1 - 0x1p-23F),
                       .now_and_then = int32(job.op.ignore_index)};
  return {reads("logits", shape, trial_logits),
          reads("labels", {job.batch}, classes).of_type(DataType::int32), mean_loss(roundings(32)),
          writes("grad_logits", shape, of_gradient),
          scaling_tensor("loss_scale", job.op.loss_scaling, {0.5, 1})};
}

Fields fields_of(SoftmaxCrossEntropy& op) {
  return {required("batch", &op.batch),
          required("classes", &op.classes),
          {"ignore_index", &op.ignore_index, -max_elements - 1},
          {"type", &op.type},
          {"loss_scaling", &op.loss_scaling}};
}

Definition<SoftmaxCrossEntropy> definition() {
  using F = SoftmaxCrossEntropy::ForwardArgs;
  using B = SoftmaxCrossEntropy::BackwardArgs;
  return {
      .name = "softmax_cross_entropy",
      .fields = fields_of,
      .forward = batched<F>({{{"logits", &F::logits}, {"labels", &F::labels}, {"loss", &F::loss}}}),
      .backward = batched<B>({.tensors = {{"logits", &B::logits},
                                          {"labels", &B::labels},
                                          {"grad_logits", &B::grad_logits},
                                          {"loss_scale", &B::loss_scale}},
                              .scalars = {{grad_loss, &B::grad_loss}}}),
      .tensors = tensors_of,
      .flops = [](const LossJob& job) { return 4 * job.batch * job.op.classes; },
      .families = families,
      .examples = {"batch=37 classes=11", "batch=3 classes=1031"}};
}

}  // namespace
}  // namespace detail

const detail::Signature& SoftmaxCrossEntropy::signature() {
  static const auto* const made = detail::define(detail::definition());
  return *made;
}

std::size_t SoftmaxCrossEntropy::logits_bytes() const {
  return detail::tensor_bytes(*this, "logits");
}
std::size_t SoftmaxCrossEntropy::labels_bytes() const {
  return detail::tensor_bytes(*this, "labels");
}
std::size_t SoftmaxCrossEntropy::loss_bytes() const { return detail::tensor_bytes(*this, "loss"); }

std::ostream& operator<<(std::ostream& out, const SoftmaxCrossEntropy& op) {
  return detail::print(out, op);
}

}  // namespace kernpick
