#include <ostream>

#include "cores/gemm/product.hpp"
#include "ops/operations.hpp"
#include "ops/rules.hpp"

namespace kernpick {
namespace detail {
namespace {

using Job = PlainJob<MatMul>;
constexpr Address a{0}, b{1}, output{2};

Product product_of(const Job& job) {
  const auto operand = [](Address base, Index rows, Index columns, bool transposed) {
    return transposed ? View::dense(base, columns, rows, rows).transposed()
                      : View::dense(base, rows, columns, columns);
  };
  const MatMul& op = job.op;
  return {job.request.batch,
          operand(a, op.m, op.k, op.transpose_a),
          operand(b, op.k, op.n, op.transpose_b),
          operand(output, op.m, op.n, false),
          {.accumulate = job.request.accumulate}};
}

void add_reference(Plan& plan, const Job& job) {
  const auto& [op, request] = job;
  plan.launch(Program{"matmul_reference.cl"}, "matmul",
              Grid::covering(request.batch * op.m * op.n, small_group(plan.device())),
              int32(request.batch), int32(op.m), int32(op.n), int32(op.k), int32(op.transpose_a),
              int32(op.transpose_b), int32(request.accumulate), a, b, output);
}

}  // namespace

Description describe(MatMul& op) {
  return {"matmul",
          {{"batch", &op.batch},
           {"m", &op.m},
           {"n", &op.n},
           {"k", &op.k},
           {"transpose_a", &op.transpose_a},
           {"transpose_b", &op.transpose_b}}};
}

Task task_of(const MatMul& op, Direction /*direction*/) {
  require_at_least("batch", op.batch, 1);
  require_at_least("m", op.m, 1);
  require_at_least("n", op.n, 1);
  require_at_least("k", op.k, 1);
  std::vector<Family<Job>> families = product_families<Job, product_of>();
  families.push_back({reference_name, always<Job, add_reference>});
  Task task;
  task.batch = op.batch;
  task.flops = 2 * static_cast<double>(volume({op.batch, op.m, op.n, op.k}));
  task.tensors = [op](Index batch, Precision precision) -> std::vector<Tensor> {
    require_at_least("batch", batch, 1);
    return {{"a", Tensor::Use::read, elements_of("a", {batch, op.m, op.k})},
            {"b", Tensor::Use::read, elements_of("b", {batch, op.k, op.n})},
            {"output", Tensor::Use::written, elements_of("output", {batch, op.m, op.n}),
             sum_tolerance(op.k, precision)}};
  };
  task.candidates = enlist_plain(op, op.batch, families);
  return task;
}

}  // namespace detail

std::size_t MatMul::a_bytes() const { return detail::forward_bytes(*this, 0); }
std::size_t MatMul::b_bytes() const { return detail::forward_bytes(*this, 1); }
std::size_t MatMul::output_bytes() const { return detail::forward_bytes(*this, 2); }

std::ostream& operator<<(std::ostream& out, const MatMul& op) { return out << detail::text_of(op); }

}  // namespace kernpick
