#include <kernpick/ops/softmax_cross_entropy.hpp>

#include <algorithm>

#include "cores/held.hpp"
#include "cores/reduce.hpp"
#include "cores/short_rows.hpp"
#include "ops/definition.hpp"

namespace kernpick::detail::shared {
#include "norm/labels.h"
}

namespace kernpick {
namespace detail {
namespace {

using LossJob = Job<SoftmaxCrossEntropy>;

constexpr Index rows_in_a_stretch = 4096;

Index classes_of(const LossJob& job) { return job.op.classes; }

Index rows_of(const LossJob& job) { return job.batch * job.op.pixels; }

shared::Labelling labelling(const SoftmaxCrossEntropy& op) {
  return {op.classes, op.ignore_index, op.label_smoothing, divisor(op.pixels)};
}

Program program_for(const char* file, const LossJob& job) {
  return Program{file, {{"LONG_LABELS", job.op.labels_type == DataType::int64}}}.storing(
      {job.type});
}

Program rows_program(const LossJob& job) {
  return program_for("norm/cross_entropy.cl", job)
      .with({{"PER_PIXEL", job.op.pixels > 1}, {"SMOOTHS", job.op.label_smoothing > 0}});
}

Program reference_program(const LossJob& job) {
  return program_for("reference/cross_entropy.cl", job);
}

void add_up(Plan& plan, Address terms, Index count, Address sum, bool accumulate) {
  sum_rows(plan, View::dense(terms, 1, count, count), Destination::vector(sum, 1, accumulate));
}

template <class... Values>
void launch_sums(Plan& plan, const LossJob& job, const char* kernel, Index groups,
                 const Values&... values) {
  const Index threads = plan.device().is_cpu ? 1 : small_group(plan.device());
  plan.launch(program_for("norm/label_sums.cl", job).with({{"THREADS", threads}}), kernel,
              {groups, threads}, values...);
}

Index stretches_of(const LossJob& job) { return ceil_div(rows_of(job), rows_in_a_stretch); }

void sum_stretches(Plan& plan, const LossJob& job, Address losses, Address sums, Address mean) {
  launch_sums(plan, job, "sum_stretches", stretches_of(job), int32(rows_in_a_stretch),
              int32(rows_of(job)), labelling(job.op), job["labels"], job["class_weights"],
              int32(job.accumulate), losses, sums, mean);
}

void take_mean(Plan& plan, const LossJob& job, Address sums, Index count) {
  launch_sums(plan, job, "take_mean", 1, int32(count), int32(job.accumulate), sums, job["loss"]);
}

// The sum of the weights of the rows that the mean is taken over, as a float in scratch.
Address count_labels(Plan& plan, const LossJob& job) {
  plan.require(support_program(plan.device()));  // a larger batch has several stretches
  const Index stretches = stretches_of(job);
  const Address sums = plan.allocate(2 * stretches + 1), weights = sums + stretches;
  sum_stretches(plan, job, {}, sums, {});
  if (stretches == 1) return weights;
  add_up(plan, weights, stretches, weights + stretches, false);
  return weights + stretches;
}

// A loss alone need not wait for the count, so that is taken as the rows' losses are added up.
void average_rows(Plan& plan, const LossJob& job,
                  const std::function<void(Address losses)>& find_losses) {
  const Address losses = plan.allocate(rows_of(job));
  find_losses(losses);
  if (stretches_of(job) == 1) return sum_stretches(plan, job, losses, {}, job["loss"]);
  const Address sums = plan.allocate(2 * stretches_of(job));
  sum_stretches(plan, job, losses, sums, {});
  take_mean(plan, job, sums, stretches_of(job));
}

void add_rows(Plan& plan, const LossJob& job, const Teams& teams) {
  const Program program = rows_program(job);
  const Index rows = rows_of(job), classes = job.op.classes;
  const shared::Labelling labels = labelling(job.op);
  const Address weights = job["class_weights"];
  const Address surveys =
      teams.survey(plan, 2, program, "survey", rows, classes, labels, job["logits"]);
  const bool smooths = job.op.label_smoothing > 0;
  if (job.is_forward() && !smooths) {
    return average_rows(plan, job, [&](Address losses) {
      teams.launch_per_row(plan, program, "row_losses", rows, classes, labels, job["labels"],
                           weights, job["logits"], losses, surveys);
    });
  }
  const Address count = count_labels(plan, job);
  const Index shares = teams.packed(rows, classes).teams;
  const Address losses = job["loss"] ? plan.allocate(shares) : Address{};
  const Address sum_of_weights = weights && smooths ? plan.allocate(1) : Address{};
  if (sum_of_weights) add_up(plan, weights, classes, sum_of_weights, false);
  const auto launch = [&](const auto& of_loss) {
    teams.launch(plan, program, "gradient_and_losses", rows, classes, labels, job["labels"],
                 weights, of_loss, int32(job.accumulate), job["logits"], count, sum_of_weights,
                 job["loss_scale"], job["grad_logits"], losses, surveys);
  };
  job.is_forward() ? launch(1.0F) : launch(job.scalar("grad_loss"));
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

// `core` is Holders or Tiles.
template <class Core>
void launch_on(Plan& plan, const Core& core, const Program& program, const LossJob& job,
               Address count, Address losses) {
  const auto launch = [&](const auto& of_loss) {
    core.launch(plan, program, "gradient_and_losses", job.batch, job.op.classes, labelling(job.op),
                job["labels"], Address{}, of_loss, int32(job.accumulate), job["logits"], count,
                job["loss_scale"], job["grad_logits"], losses);
  };
  job.is_forward() ? launch(1.0F) : launch(job.scalar("grad_loss"));
}

// The core leaves so many shares of the loss.
template <class Core>
void count_and_launch(Plan& plan, const Core& core, const Program& program, const LossJob& job,
                      Index shares) {
  const Address count = count_labels(plan, job);
  const Address losses = job["loss"] ? plan.allocate(shares) : Address{};
  launch_on(plan, core, program, job, count, losses);
  if (losses) add_up(plan, losses, shares, job["loss"], job.accumulate);
}

void add_held(Plan& plan, const LossJob& job, const Holders& holders) {
  const Program program = program_for("norm/cross_entropy_held.cl", job);
  if (!job.is_forward()) return count_and_launch(plan, holders, program, job, job.batch);
  average_rows(plan, job,
               [&](Address losses) { launch_on(plan, holders, program, job, {}, losses); });
}

// The labels are much of what short rows read, so the forward pass counts them as it goes.
void add_tiles(Plan& plan, const LossJob& job, const Tiles& all) {
  const Program program = program_for("norm/cross_entropy_short.cl", job);
  const Tiles tiles = all.adding_up(plan.device());
  const Index groups = tiles.groups(job.batch, job.op.classes);
  if (!job.is_forward()) return count_and_launch(plan, tiles, program, job, groups);
  const Address sums = plan.allocate(2 * groups);
  launch_on(plan, tiles, program, job, {}, sums);
  take_mean(plan, job, sums, groups);
}

template <CandidateList<LossJob> (*list)(const LossJob&, const Target&)>
CandidateList<LossJob> if_plain(const LossJob& tuned, const Target& target) {
  if (tuned.op.class_weights || tuned.op.label_smoothing > 0 || tuned.op.pixels > 1)
    return {.declined = "takes no class weights, smoothing or pixels"};
  return list(tuned, target);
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
  return {{"short_rows", if_plain<in_tiles<LossJob, classes_of, add_tiles>>},
          {"held", if_plain<in_registers<LossJob, classes_of, add_held>>},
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
