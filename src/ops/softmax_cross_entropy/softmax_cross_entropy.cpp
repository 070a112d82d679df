#include <kernpick/ops/softmax_cross_entropy.hpp>

#include <algorithm>

#include "cores/reduce.hpp"
#include "cores/rows.hpp"
#include "cores/short_rows.hpp"
#include "ops/definition.hpp"

namespace kernpick::detail::shared {
#include "norm/labels.h"
}

namespace kernpick {
namespace detail {
namespace {

using LossJob = Job<SoftmaxCrossEntropy>;

Index classes_of(const LossJob& job) { return job.op.classes; }

Index rows_of(const LossJob& job) { return job.batch * job.op.pixels; }

shared::Labelling labelling(const SoftmaxCrossEntropy& op) {
  return {op.classes, op.ignore_index, op.labels_type == DataType::int64, op.label_smoothing,
          divisor(op.pixels)};
}

Program rows_program(const LossJob& job) {
  return Program{"norm/cross_entropy.cl",
                 {{"PER_PIXEL", job.op.pixels > 1}, {"SMOOTHS", job.op.label_smoothing > 0}}}
      .storing({job.type});
}

Program reference_program(const LossJob& job) {
  return Program{"reference/cross_entropy.cl"}.storing({job.type});
}

void add_up(Plan& plan, Address terms, Index count, Address sum, bool accumulate) {
  sum_rows(plan, View::dense(terms, 1, count, count), Destination::vector(sum, 1, accumulate));
}

// The sum of the weights of the rows that the mean is taken over, as a float in scratch.
Address count_labels(Plan& plan, const LossJob& job, const Teams& teams) {
  plan.require(support_program(plan.device()));  // a larger batch has several stretches
  const Index length = std::min<Index>(rows_of(job), 4096);
  const Index stretches = ceil_div(rows_of(job), length);
  const Address counts = plan.allocate(stretches + 1);
  teams.sharing(length, 4).launch(plan, rows_program(job), "count_labels", stretches, length,
                                  int32(rows_of(job)), labelling(job.op), job["labels"],
                                  job["class_weights"], counts);
  if (stretches == 1) return counts;
  add_up(plan, counts, stretches, counts + stretches, false);
  return counts + stretches;
}

void add_rows(Plan& plan, const LossJob& job, const Teams& teams) {
  const Program program = rows_program(job);
  const Index rows = rows_of(job), classes = job.op.classes;
  const shared::Labelling labels = labelling(job.op);
  const Address count = count_labels(plan, job, teams), weights = job["class_weights"];
  const Address surveys =
      teams.survey(plan, 2, program, "survey", rows, classes, labels, job["logits"]);
  const bool smooths = job.op.label_smoothing > 0, needs_only_labels = job.is_forward() && !smooths;
  const Index shares = needs_only_labels ? rows : Index{teams.packed(rows, classes).teams};
  const Address losses = job["loss"] ? plan.allocate(shares) : Address{};
  if (needs_only_labels) {
    teams.launch_per_row(plan, program, "row_losses", rows, classes, labels, job["labels"], weights,
                         job["logits"], count, losses, surveys);
  } else {
    const Address sum_of_weights = weights && smooths ? plan.allocate(1) : Address{};
    if (sum_of_weights) add_up(plan, weights, classes, sum_of_weights, false);
    const auto launch = [&](const auto& of_loss) {
      teams.launch(plan, program, "gradient_and_losses", rows, classes, labels, job["labels"],
                   weights, of_loss, int32(job.accumulate), job["logits"], count, sum_of_weights,
                   job["loss_scale"], job["grad_logits"], losses, surveys);
    };
    job.is_forward() ? launch(1.0F) : launch(job.scalar("grad_loss"));
  }
  if (losses) add_up(plan, losses, shares, job["loss"], job.accumulate);
}

// Neighbouring pixels' rows lie side by side, so on a GPU each has one work-item.
CandidateList<LossJob> rows_candidates(const LossJob& tuned, const Target& target) {
  if (tuned.op.pixels == 1 || target.device.is_cpu)
    return in_teams<LossJob, classes_of, add_rows>(tuned, target);
  return {{{"1x1", true, [](Plan& plan, const LossJob& job) {
              add_rows(plan, job, {1, small_group(plan.device()), 1});
            }}}};
}

void add_tiles(Plan& plan, const LossJob& job, const Tiles& tiles) {
  const Program program = Program{"norm/cross_entropy_short.cl"}.storing({job.type});
  const Index batch = job.batch, classes = job.op.classes;
  const Address count =
      count_labels(plan, job, teams_for(plan.device(), classes, job.type).front());
  const Address losses = job["loss"] ? plan.allocate(tiles.count(batch, classes)) : Address{};
  const auto launch = [&](const auto& of_loss) {
    tiles.launch(plan, program, "gradient_and_losses", batch, classes, labelling(job.op),
                 job["labels"], Address{}, of_loss, int32(job.accumulate), job["logits"], count,
                 job["loss_scale"], job["grad_logits"], losses);
  };
  job.is_forward() ? launch(1.0F) : launch(job.scalar("grad_loss"));
  if (losses) add_up(plan, losses, tiles.count(batch, classes), job["loss"], job.accumulate);
}

CandidateList<LossJob> short_rows_candidates(const LossJob& tuned, const Target& target) {
  if (tuned.op.class_weights || tuned.op.label_smoothing > 0 || tuned.op.pixels > 1)
    return {.declined = "takes no class weights, smoothing or pixels"};
  return in_tiles<LossJob, classes_of, add_tiles>(tuned, target);
}

void add_reference(Plan& plan, const LossJob& job) {
  const Program program = reference_program(job);
  const Index group = small_group(plan.device()), rows = rows_of(job);
  const shared::Labelling labels = labelling(job.op);
  // A reference must do without scratch if there is none.
  const Address count = plan.room_for(1) > 0 ? plan.allocate(1) : Address{};
  plan.in_stretches(count ? rows : 0, 1, [&](int first, int end) {
    plan.launch(program, "count_labels", {}, first, end, labels, job["labels"],
                job["class_weights"], count);
  });
  plan.in_stretches(
      job["loss"] ? ceil_div(rows, group) : 0, 3 * job.op.classes, [&](int first, int end) {
        plan.launch(program, "forward", {1, group}, first, end, int32(rows), labels, job["labels"],
                    job["class_weights"], int32(job.accumulate || first > 0), job["logits"], count,
                    job["loss"]);
      });
  if (job.is_forward()) return;
  plan.launch_in_pieces(program, "backward", Grid::covering(rows, group),
                        4 * group * job.op.classes, int32(rows), labels, job["labels"],
                        job["class_weights"], job.scalar("grad_loss"), int32(job.accumulate),
                        job["logits"], count, job["loss_scale"], job["grad_logits"]);
}

std::vector<Family<LossJob>> families(Direction /*direction*/) {
  return {{"short_rows", short_rows_candidates},
          {"long_rows", in_stretches<LossJob, classes_of, add_rows>},
          {"rows", rows_candidates},
          {reference_name, always<LossJob, add_reference>}};
}

std::vector<Tensor> tensors_of(const LossJob& job, Precision /*precision*/) {
  const SoftmaxCrossEntropy& op = job.op;
  require_index_type("labels_type", op.labels_type);
  require_between("label_smoothing", op.label_smoothing, 0, 1);
  const Shape shape{job.batch, op.classes, op.pixels};
  Tolerance of_gradient = roundings(32);
  of_gradient.absolute /= static_cast<double>(rows_of(job));
  // The largest float below the count, since a trial's labels are rounded down.
  const Values classes{.low = 0,
                       .high = static_cast<float>(op.classes) * (1 - 0x1p-23F),
                       .now_and_then = int32(op.ignore_index)};
  return {reads("logits", shape, trial_logits),
          reads("labels", {job.batch, op.pixels}, classes).of_type(op.labels_type),
          reads("class_weights", {op.classes}, {0.5, 1})
              .of_type(DataType::float32)
              .only_if(op.class_weights, Tensor::Use::forbidden),
          mean_loss(roundings(32)).only_if(job.is_forward() || job.gives("loss")),
          writes("grad_logits", shape, of_gradient).or_in_place(),
          scaling_tensor("loss_scale", op.loss_scaling, {0.5, 1})};
}

Fields fields_of(SoftmaxCrossEntropy& op) {
  return {required("batch", &op.batch),
          required("classes", &op.classes),
          {"ignore_index", &op.ignore_index, -max_elements - 1},
          {"type", &op.type},
          {"loss_scaling", &op.loss_scaling},
          any_type("labels_type", &op.labels_type),
          {"class_weights", &op.class_weights},
          {"label_smoothing", &op.label_smoothing},
          {"pixels", &op.pixels, 1}};
}

Definition<SoftmaxCrossEntropy> definition() {
  using F = SoftmaxCrossEntropy::ForwardArgs;
  using B = SoftmaxCrossEntropy::BackwardArgs;
  return {.name = "softmax_cross_entropy",
          .fields = fields_of,
          .forward = batched<F>({{{"logits", &F::logits},
                                  {"labels", &F::labels},
                                  {"loss", &F::loss},
                                  {"class_weights", &F::class_weights}}}),
          .backward = batched<B>({.tensors = {{"logits", &B::logits},
                                              {"labels", &B::labels},
                                              {"grad_logits", &B::grad_logits},
                                              {"loss_scale", &B::loss_scale},
                                              {"class_weights", &B::class_weights},
                                              {"loss", &B::loss}},
                                  .scalars = {{grad_loss, &B::grad_loss}}}),
          .tensors = tensors_of,
          .flops = [](const LossJob& job) { return 4 * rows_of(job) * job.op.classes; },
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
