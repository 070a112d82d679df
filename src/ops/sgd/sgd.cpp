#include <cmath>
#include <ostream>

#include "cores/map.hpp"
#include "ops/operations.hpp"
#include "ops/rules.hpp"

namespace kernpick {
namespace detail {
namespace {

using Job = PlainJob<Sgd>;
using Use = Tensor::Use;

void launch(Plan& plan, const Sgd& op, const Program& program, Index width) {
  plan.launch(program, "sgd", map_grid(plan.device(), op.size, width), int32(op.size),
              CallScalar{0}, op.momentum, op.weight_decay, Address{0}, Address{1},
              op.momentum != 0 ? Address{2} : Address{});
}

void add_steps(Plan& plan, const Job& job, Index width) {
  launch(plan, job.op, Program{"sgd.cl", {{"WIDTH", width}}}, width);
}

void add_reference(Plan& plan, const Job& job) {
  launch(plan, job.op, Program{"sgd_reference.cl"}, 1);
}

void require_rate(std::string_view name, float value) {
  if (!(std::isfinite(value) && value >= 0)) {
    refuse("{} is {}, and a finite number of 0 or more is needed", name, value);
  }
}

}  // namespace

Description describe(Sgd& op) {
  return {"sgd",
          {{"size", &op.size}, {"momentum", &op.momentum}, {"weight_decay", &op.weight_decay}}};
}

Task task_of(const Sgd& op, Direction /*direction*/) {
  require_at_least("size", op.size, 1);
  require_rate("momentum", op.momentum);
  require_rate("weight_decay", op.weight_decay);
  Task task;
  task.flops = 6 * static_cast<double>(op.size);
  task.trial_scalars = {0.125F};
  task.tensors = [op](Index, Precision) -> std::vector<Tensor> {
    const Tolerance tolerance = roundings(4 * (1 + op.momentum + op.weight_decay));
    return {{"grad_weights", Use::read, op.size},
            {"weights", Use::updated, op.size, tolerance},
            {"velocity", op.momentum != 0 ? Use::updated : Use::ignored, op.size, tolerance}};
  };
  task.candidates = enlist_plain(
      op, 0,
      {{"map", at_each_width<Job, add_steps>}, {reference_name, always<Job, add_reference>}});
  return task;
}

}  // namespace detail

std::size_t Sgd::weights_bytes() const { return detail::forward_bytes(*this, 1); }

std::ostream& operator<<(std::ostream& out, const Sgd& op) { return out << detail::text_of(op); }

}  // namespace kernpick
