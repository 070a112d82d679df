#include <kernpick/ops/add.hpp>

#include "cores/map.hpp"
#include "ops/definition.hpp"

namespace kernpick {
namespace detail {
namespace {

void add_steps(Plan& plan, const Job<Add>& job, Index width) {
  const Index elements = job.batch * job.op.size;
  if (job.is_forward())
    return combine(plan, {elements, job["a"], job["b"], job["output"], {}, job.accumulate}, width);
  combine(plan, {elements, job["grad_output"], {}, job["grad_a"], job["grad_b"], job.accumulate},
          width);
}

std::vector<Tensor> tensors_of(const Job<Add>& job, Precision /*precision*/) {
  const Shape shape{job.batch, job.op.size};
  const auto result = [&](std::string_view name) {
    return writes(name, shape, roundings(1)).or_in_place();
  };
  if (job.is_forward()) return {reads("a", shape), reads("b", shape), result("output")};
  if (!job.gives("grad_a") && !job.gives("grad_b") && !job.has_a_zero())
    refuse(".grad_a and .grad_b are null, and one at least is needed");
  return {reads("grad_output", shape), result("grad_a").only_if(job.gives("grad_a")),
          result("grad_b").only_if(job.gives("grad_b"))};
}

Fields fields_of(Add& op) {
  return {required("batch", &op.batch), varying(required("size", &op.size)), {"type", &op.type}};
}

Definition<Add> definition() {
  using F = Add::ForwardArgs;
  using B = Add::BackwardArgs;
  return {.name = "add",
          .fields = fields_of,
          .forward = batched<F>({{{"a", &F::a}, {"b", &F::b}, {"output", &F::output}}}),
          .backward = batched<B>(
              {{{"grad_output", &B::grad_output}, {"grad_a", &B::grad_a}, {"grad_b", &B::grad_b}}}),
          .tensors = tensors_of,
          .flops = [](const Job<Add>& job) { return job.batch * job.op.size; },
          .families = map_families<Job<Add>, add_steps>,
          .examples = {"batch=7 size=331"}};
}

}  // namespace
}  // namespace detail

const detail::Signature& Add::signature() {
  static const auto* const made = detail::define(detail::definition());
  return *made;
}

std::size_t Add::input_bytes() const { return detail::tensor_bytes(*this, "a"); }
std::size_t Add::output_bytes() const { return detail::tensor_bytes(*this, "output"); }

std::ostream& operator<<(std::ostream& out, const Add& op) { return detail::print(out, op); }

}  // namespace kernpick
