#include <kernpick/ops/rotary_embedding.hpp>

#include "cores/strided/sheet.hpp"
#include "ops/definition.hpp"
#include "ops/matmul/operand.hpp"

namespace kernpick {
namespace detail {
namespace {

using RotaryJob = Job<RotaryEmbedding>;

std::pair<Operand, Operand> input_and_output(const RotaryEmbedding& op) {
  const Size2d size{op.positions, op.depth};
  return {Operand::laid_out("input", op.batch, op.heads, op.input_strides, size),
          Operand::laid_out("output", op.batch, op.heads, op.output_strides, size)};
}

void add_steps(Plan& plan, const RotaryJob& job, Index width) {
  const RotaryEmbedding& op = job.op;
  const auto launch = [&](float direction, const Operand& from, const Operand& to) {
    Sheet{op.batch * op.heads * op.positions, op.depth / 2, job.type, job.accumulate, width}.launch(
        plan, "strided/rotary.cl", "turn", int32(op.heads), int32(op.positions),
        int32(op.interleaved), direction, from.strides(), to.strides(), from.base, job["cosines"],
        job["sines"], to.base);
  };
  const auto [input, output] = input_and_output(op);
  if (job.is_forward()) return launch(1, input.at(job["input"]), output.at(job["output"]));
  launch(-1, output.at(job["grad_output"]), input.at(job["grad_input"]));
}

std::vector<Tensor> tensors_of(const RotaryJob& job, Precision /*precision*/) {
  if (job.op.depth % 2 != 0) refuse("depth is {}, and an even one is needed", job.op.depth);
  const auto [input, output] = input_and_output(job.op);
  const Shape angles{job.op.positions, job.op.depth / 2};
  const auto tensors = [&](const char* source, const Operand& from, const char* result,
                           const Operand& to) {
    return std::vector{reads(source, from.shape()),
                       reads("cosines", angles).of_type(DataType::float32),
                       reads("sines", angles).of_type(DataType::float32),
                       writes(result, to.shape(), roundings(4)).or_in_place()};
  };
  return job.is_forward() ? tensors("input", input, "output", output)
                          : tensors("grad_output", output, "grad_input", input);
}

Fields fields_of(RotaryEmbedding& op) {
  return joined({{required("batch", &op.batch),
                  {"heads", &op.heads, 1},
                  varying(required("positions", &op.positions)),
                  required("depth", &op.depth),
                  {"interleaved", &op.interleaved}},
                 STRIDE_FIELDS(op, input_strides),
                 STRIDE_FIELDS(op, output_strides),
                 {{"type", &op.type}}});
}

Definition<RotaryEmbedding> definition() {
  using F = RotaryEmbedding::ForwardArgs;
  using B = RotaryEmbedding::BackwardArgs;
  return {.name = "rotary_embedding",
          .fields = fields_of,
          .forward = batched<F>({.tensors = {{"input", &F::input},
                                             {"cosines", &F::cosines},
                                             {"sines", &F::sines},
                                             {"output", &F::output}},
                                 .sizes = {{"positions", &F::positions}}}),
          .backward = batched<B>({.tensors = {{"grad_output", &B::grad_output},
                                              {"cosines", &B::cosines},
                                              {"sines", &B::sines},
                                              {"grad_input", &B::grad_input}},
                                  .sizes = {{"positions", &B::positions}}}),
          .tensors = tensors_of,
          .flops =
              [](const RotaryJob& job) {
                return volume({3, job.batch, job.op.heads, job.op.positions, job.op.depth});
              },
          .families = map_families<RotaryJob, add_steps>,
          .examples = {"batch=3 heads=2 positions=7 depth=38"}};
}

}  // namespace
}  // namespace detail

const detail::Signature& RotaryEmbedding::signature() {
  static const auto* const made = detail::define(detail::definition());
  return *made;
}

std::size_t RotaryEmbedding::output_bytes() const { return detail::tensor_bytes(*this, "output"); }

std::ostream& operator<<(std::ostream& out, const RotaryEmbedding& op) {
  return detail::print(out, op);
}

}  // namespace kernpick
