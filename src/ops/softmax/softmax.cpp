#include <kernpick/ops/softmax.hpp>

#include <algorithm>
#include <cmath>

#include "cores/held.hpp"
#include "cores/reduce.hpp"
#include "cores/short_rows.hpp"
#include "ops/definition.hpp"

namespace kernpick {
namespace detail {
namespace {

Index size_of(const Job<Softmax>& job) { return job.op.size; }

int period_of(const Softmax& op) { return int32(op.causal ? op.rows : 0); }

// `launch` takes the kernel's name, the count of rows, their size and the other arguments.
template <class Launch>
void with_arguments(const Job<Softmax>& job, Launch launch) {
  const Softmax& op = job.op;
  if (job.is_forward()) {
    launch("softmax", op.batch * op.rows, op.size, op.scale, period_of(op), int32(job.accumulate),
           job["input"], job["lengths"], job["output"]);
  } else {
    launch("softmax_gradient", op.batch * op.rows, op.size, op.scale, int32(job.accumulate),
           job["grad_output"], job["grad_input"], job["output"]);
  }
}

Program program_for(const char* file, const Job<Softmax>& job) {
  return Program{file, {{"LOG", job.op.log}}}.storing({job.type});
}

Program rows_program(const Job<Softmax>& job) { return program_for("norm/softmax.cl", job); }

void add_steps(Plan& plan, const Job<Softmax>& job, const Teams& teams) {
  const Softmax& op = job.op;
  const Program program = rows_program(job);
  const Index rows = op.batch * op.rows;
  const Address surveys = job.is_forward()
                              ? teams.survey(plan, 2, program, "survey", rows, op.size, op.scale,
                                             period_of(op), job["input"], job["lengths"])
                              : teams.survey(plan, 1, program, "survey_gradient", rows, op.size,
                                             job["grad_output"], job["output"]);
  with_arguments(
      job, [&](const auto&... arguments) { teams.launch(plan, program, arguments..., surveys); });
}

void add_tiles(Plan& plan, const Job<Softmax>& job, const Tiles& tiles) {
  const Program program = program_for("norm/softmax_short.cl", job);
  // A call may shorten the rows.
  plan.require(tiles.specialised(program, tiles.fixed_length));
  plan.require(tiles.specialised(program, 0));
  with_arguments(job, [&](const auto&... arguments) { tiles.launch(plan, program, arguments...); });
}

// A call may shorten the rows to what is no whole vectors.
void add_held(Plan& plan, const Job<Softmax>& job, const Holders& holders) {
  const Program held = program_for("norm/softmax_held.cl", job);
  const Teams teams = teams_for(plan.device(), job.tuned.size, job.type).front();
  plan.require(holders.specialised(held, plan.device()));
  if (holders.teams.width > 1) plan.require(teams.specialised(rows_program(job), plan.device()));
  if (job.op.size % holders.teams.width != 0) return add_steps(plan, job, teams);
  with_arguments(job, [&](const auto&... arguments) { holders.launch(plan, held, arguments...); });
}

void add_reference(Plan& plan, const Job<Softmax>& job) {
  const Index group = small_group(plan.device());
  with_arguments(job, [&](const char* kernel, Index rows, Index size, const auto&... rest) {
    plan.launch_in_pieces(program_for("reference/softmax.cl", job), kernel,
                          Grid::covering(rows, group), 3 * group * size, int32(rows), int32(size),
                          rest...);
  });
}

std::vector<Family<Job<Softmax>>> families(Direction /*direction*/) {
  return {{"held", in_registers<Job<Softmax>, size_of, add_held>},
          {"short_rows", in_tiles<Job<Softmax>, size_of, add_tiles>},
          {"long_rows", in_stretches<Job<Softmax>, size_of, add_steps>},
          {"rows", in_teams<Job<Softmax>, size_of, add_steps>},
          {reference_name, always<Job<Softmax>, add_reference>}};
}

std::vector<Tensor> tensors_of(const Job<Softmax>& job, Precision /*precision*/) {
  const Softmax& op = job.op;
  const Shape shape{op.batch, op.rows, op.size};
  const auto size = static_cast<float>(op.size);
  // A typical output is 1 / size, so the bound shrinks with it.
  Tolerance tolerance = roundings(32 * std::max(std::abs(op.scale), 1.0F));
  if (!job.accumulate && !op.log) tolerance.absolute /= std::max(size, 1.0F);
  if (job.is_forward()) {
    return {reads("input", shape, trial_logits).in_part_if(op.causal || op.lengths),
            reads("lengths", {op.batch, op.rows}, {0, size + 1})
                .of_type(DataType::int32)
                .only_if(op.lengths, Tensor::Use::forbidden),
            writes("output", shape, tolerance).or_in_place()};
  }
  const Values outputs =
      op.log ? Values{-std::log(size) - 1, -std::log(size)} : Values{0, 2 / size};
  return {reads("output", shape, outputs), reads("grad_output", shape),
          writes("grad_input", shape, tolerance).or_in_place()};
}

void require_valid_softmax(const Softmax& op, Direction /*direction*/) {
  if (!std::isfinite(op.scale)) refuse("scale is {}, and a finite number is needed", op.scale);
  if (op.log && (op.causal || op.lengths)) refuse("log takes no mask");
}

Fields fields_of(Softmax& op) {
  return {required("batch", &op.batch),
          varying({"rows", &op.rows, 1}),
          varying(required("size", &op.size)),
          {"scale", &op.scale},
          {"causal", &op.causal},
          {"lengths", &op.lengths},
          {"type", &op.type},
          {"log", &op.log}};
}

Definition<Softmax> definition() {
  using F = Softmax::ForwardArgs;
  using B = Softmax::BackwardArgs;
  return {
      .name = "softmax",
      .fields = fields_of,
      .forward = batched<F>(
          {.tensors = {{"input", &F::input}, {"lengths", &F::lengths}, {"output", &F::output}},
           .sizes = {{"rows", &F::rows}, {"size", &F::size}}}),
      .backward = batched<B>({.tensors = {{"grad_output", &B::grad_output},
                                          {"grad_input", &B::grad_input},
                                          {"output", &B::output}},
                              .sizes = {{"rows", &B::rows}, {"size", &B::size}}}),
      .require_valid = require_valid_softmax,
      .tensors = tensors_of,
      .flops = [](const Job<Softmax>& job) { return 5 * job.batch * job.op.rows * job.op.size; },
      .families = families,
      .examples = {"batch=3 rows=37 size=37 scale=0.125 causal=true lengths=true"}};
}

}  // namespace
}  // namespace detail

const detail::Signature& Softmax::signature() {
  static const auto* const made = detail::define(detail::definition());
  return *made;
}

std::size_t Softmax::input_bytes() const { return detail::tensor_bytes(*this, "input"); }
std::size_t Softmax::lengths_bytes() const { return detail::tensor_bytes(*this, "lengths"); }
std::size_t Softmax::output_bytes() const { return detail::tensor_bytes(*this, "output"); }

std::ostream& operator<<(std::ostream& out, const Softmax& op) { return detail::print(out, op); }

}  // namespace kernpick
