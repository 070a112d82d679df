#include <kernpick/ops/dropout.hpp>

#include <algorithm>

#include "cores/map.hpp"
#include "ops/definition.hpp"

namespace kernpick {
namespace detail {
namespace {

// The gradient is the same function of grad_output.
const char* source_of(const Job<Dropout>& job) {
  return job.is_forward() ? "input" : "grad_output";
}
const char* result_of(const Job<Dropout>& job) {
  return job.is_forward() ? "output" : "grad_input";
}

void add_steps(Plan& plan, const Job<Dropout>& job, Index width) {
  const double probability = job.training ? job.op.probability : 0;
  launch_map(plan, "elementwise", "dropout", {job.type}, job.batch * job.op.size, width,
             static_cast<std::uint32_t>(std::min(probability * 0x1p32, 0x1p32 - 1)),
             static_cast<float>(probability < 1 ? 1 / (1 - probability) : 0), job.word("seed", 0),
             job.word("seed", 1), int32(job.accumulate), job[source_of(job)], job[result_of(job)]);
}

std::vector<Tensor> tensors_of(const Job<Dropout>& job, Precision /*precision*/) {
  const Shape shape{job.batch, job.op.size};
  return {reads(source_of(job), shape), writes(result_of(job), shape, roundings(2)).or_in_place()};
}

Fields fields_of(Dropout& op) {
  return {required("batch", &op.batch),
          varying(required("size", &op.size)),
          {"probability", &op.probability},
          {"type", &op.type}};
}

Definition<Dropout> definition() {
  using F = Dropout::ForwardArgs;
  using B = Dropout::BackwardArgs;
  return {.name = "dropout",
          .fields = fields_of,
          .forward = batched<F>({.tensors = {{"input", &F::input}, {"output", &F::output}},
                                 .scalars = {{random_seed, &F::seed}},
                                 .training = &F::training}),
          .backward = batched<B>(
              {.tensors = {{"grad_output", &B::grad_output}, {"grad_input", &B::grad_input}},
               .scalars = {{random_seed, &B::seed}},
               .training = &B::training}),
          .require_valid = [](const Dropout& op,
                              Direction) { require_between("probability", op.probability, 0, 1); },
          .tensors = tensors_of,
          .flops = [](const Job<Dropout>& job) { return job.batch * job.op.size; },
          .families = map_families<Job<Dropout>, add_steps>,
          .examples = {"batch=7 size=331 probability=0.3"}};
}

}  // namespace
}  // namespace detail

const detail::Signature& Dropout::signature() {
  static const auto* const made = detail::define(detail::definition());
  return *made;
}

std::size_t Dropout::input_bytes() const { return detail::tensor_bytes(*this, "input"); }
std::size_t Dropout::output_bytes() const { return detail::tensor_bytes(*this, "output"); }

std::ostream& operator<<(std::ostream& out, const Dropout& op) { return detail::print(out, op); }

}  // namespace kernpick
