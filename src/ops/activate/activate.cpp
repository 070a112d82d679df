#include <kernpick/ops/activate.hpp>

#include "cores/map.hpp"
#include "ops/definition.hpp"

namespace kernpick {
namespace detail {
namespace {

void add_steps(Plan& plan, const Job<Activate>& job, Index width) {
  const Mapping mapping{job.op.activation, job.batch * job.op.size, job.accumulate, width};
  if (job.is_forward()) return activate(plan, mapping, job["input"], job["output"]);
  activation_gradient(plan, mapping, job["grad_output"],
                      job["output"] ? job["output"] : job["input"], job["grad_input"]);
}

std::vector<Tensor> tensors_of(const Job<Activate>& job, Precision /*precision*/) {
  const Activation& activation = job.op.activation;
  const Shape shape{job.batch, job.op.size};
  const Tolerance tolerance = roundings(16 * steepest_slope(activation));
  const Values inputs{-4, activation.kind == Activation::Kind::relu6 ? 8.0F : 4.0F};
  if (job.is_forward())
    return {reads("input", shape, inputs), writes("output", shape, tolerance).or_in_place()};
  const bool from_output = slope_follows_from_output(activation);
  return {reads("input", shape, inputs).only_if(!from_output),
          reads("output", shape, outputs_of(activation)).only_if(from_output),
          reads("grad_output", shape), writes("grad_input", shape, tolerance).or_in_place()};
}

Fields fields_of(Activate& op) {
  return {required("batch", &op.batch),
          varying(required("size", &op.size)),
          {"activation", &op.activation},
          {"type", &op.type}};
}

Definition<Activate> definition() {
  using F = Activate::ForwardArgs;
  using B = Activate::BackwardArgs;
  return {
      .name = "activate",
      .fields = fields_of,
      .forward = batched<F>({{{"input", &F::input}, {"output", &F::output}}}),
      .backward = batched<B>({{{"grad_output", &B::grad_output},
                               {"input", &B::input},
                               {"grad_input", &B::grad_input},
                               {"output", &B::output}}}),
      .require_valid =
          [](const Activate& op, Direction direction) {
            require_valid(op.activation, direction != Direction::forward);
          },
      .tensors = tensors_of,
      .flops = [](const Job<Activate>& job) { return job.batch * job.op.size; },
      .families = map_families<Job<Activate>, add_steps>,
      .examples = {"batch=3 size=1031 activation=sigmoid", "batch=5 size=77 activation=scaled_tanh",
                   "batch=5 size=77 activation=gelu", "batch=5 size=77 activation=gelu_tanh",
                   "batch=5 size=77 activation=silu", "batch=5 size=77 activation=relu6"}};
}

}  // namespace
}  // namespace detail

const detail::Signature& Activate::signature() {
  static const auto* const made = detail::define(detail::definition());
  return *made;
}

std::size_t Activate::input_bytes() const { return detail::tensor_bytes(*this, "input"); }
std::size_t Activate::output_bytes() const { return detail::tensor_bytes(*this, "output"); }

std::ostream& operator<<(std::ostream& out, const Activate& op) { return detail::print(out, op); }

}  // namespace kernpick
