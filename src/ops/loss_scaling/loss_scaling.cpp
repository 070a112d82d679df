#include <limits>

#include <kernpick/ops/loss_scaling.hpp>

#include "cores/map.hpp"
#include "ops/definition.hpp"

namespace kernpick {
namespace detail {
namespace {

Tensor state(std::string_view name, Values values) {
  return updates(name, {1}, roundings(1), values).of_type(DataType::float32);
}

void add_search(Plan& plan, const Job<FindOverflow>& job, Index width) {
  launch_map(plan, "overflow", "find_overflow", {job.type}, job.op.size, width, job["grad_weights"],
             job["overflow"]);
}

Definition<FindOverflow> find_overflow() {
  using F = FindOverflow::ForwardArgs;
  return {.name = "find_overflow",
          .fields = [](FindOverflow& op) -> Fields {
            return {varying(required("size", &op.size)), {"type", &op.type}};
          },
          .forward =
              arguments_of<F>({{{"grad_weights", &F::grad_weights}, {"overflow", &F::overflow}}}),
          .tensors = [](const Job<FindOverflow>& job, Precision) -> std::vector<Tensor> {
            // So that one of a trial's checks has something to find.
            const Values gradients{.mean = std::numeric_limits<float>::infinity()};
            return {reads("grad_weights", {job.op.size}, gradients), state("overflow", {0, 0})};
          },
          .flops = [](const Job<FindOverflow>& job) { return job.op.size; },
          .families = map_families<Job<FindOverflow>, add_search>,
          .examples = {"size=1031"}};
}

void add_update(Plan& plan, const Job<UpdateLossScale>& job) {
  const UpdateLossScale& op = job.op;
  plan.launch(Program{"reference/loss_scale.cl"}, "update", {}, op.growth, op.backoff,
              static_cast<float>(op.interval), job["overflow"], job["loss_scale"],
              job["clean_steps"], job["steps_taken"]);
}

void require_valid_update(const UpdateLossScale& op, Direction /*direction*/) {
  require_between("growth", op.growth, 1);
  require_positive("backoff", op.backoff);
  require_between("backoff", op.backoff, 0, 1);
  constexpr Index most_counted = 1 << 24;  // by a float
  if (op.interval > most_counted)
    refuse("interval is {}, and at most {} is allowed", op.interval, most_counted);
}

Definition<UpdateLossScale> update_loss_scale() {
  using F = UpdateLossScale::ForwardArgs;
  using Update = Job<UpdateLossScale>;
  return {
      .name = "update_loss_scale",
      .fields = [](UpdateLossScale& op) -> Fields {
        return {{"growth", &op.growth}, {"backoff", &op.backoff}, {"interval", &op.interval, 1}};
      },
      .forward = arguments_of<F>({{{"overflow", &F::overflow},
                                   {"loss_scale", &F::loss_scale},
                                   {"clean_steps", &F::clean_steps},
                                   {"steps_taken", &F::steps_taken}}}),
      .require_valid = require_valid_update,
      .tensors = [](const Update& job, Precision) -> std::vector<Tensor> {
        return {state("overflow", {0, 0}), state("loss_scale", {1, 2}),
                state("clean_steps", {0, 0}),
                state("steps_taken", {0, 0}).only_if(job.gives("steps_taken"))};
      },
      .flops = [](const Update&) { return Index{1}; },
      .families = [](Direction) -> std::vector<Family<Update>> {
        return {{reference_name, always<Update, add_update>}};
      },
      .examples = {"interval=1"}};
}

}  // namespace
}  // namespace detail

const detail::Signature& FindOverflow::signature() {
  static const auto* const made = detail::define(detail::find_overflow());
  return *made;
}

const detail::Signature& UpdateLossScale::signature() {
  static const auto* const made = detail::define(detail::update_loss_scale());
  return *made;
}

std::ostream& operator<<(std::ostream& out, const FindOverflow& op) {
  return detail::print(out, op);
}

std::ostream& operator<<(std::ostream& out, const UpdateLossScale& op) {
  return detail::print(out, op);
}

}  // namespace kernpick
