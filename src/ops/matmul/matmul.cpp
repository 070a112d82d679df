#include <kernpick/ops/matmul.hpp>

#include <algorithm>
#include <array>

#include "cores/gemm/product.hpp"
#include "ops/definition.hpp"
#include "ops/matmul/operand.hpp"

namespace kernpick::detail::shared {
#include "reference/matmul.h"
}

namespace kernpick {
namespace detail {
namespace {

// c = a * b
struct Multiplication {
  Operand a, b, c;

  [[nodiscard]] Product product(bool accumulate) const {
    return {c.batch.size * c.heads.size, a.view(), b.view(), c.view(), {.accumulate = accumulate}};
  }
};

Multiplication forward_of(const MatMul& op) {
  return {Operand::laid_out("a", op.batch, op.heads, op.a_strides, {op.m, op.k}, op.transpose_a),
          Operand::laid_out("b", op.batch, op.heads, op.b_strides, {op.k, op.n}, op.transpose_b),
          Operand::laid_out("output", op.batch, op.heads, op.output_strides, {op.m, op.n})};
}

// The direction's products, at the sizes of `op`. One whose result the call omits has none.
std::vector<Multiplication> multiplications(const Job<MatMul>& job, const MatMul& op) {
  const auto [a, b, c] = forward_of(op);
  if (job.is_forward()) return {{a.at(job["a"]), b.at(job["b"]), c.at(job["output"])}};
  return {{c.at(job["grad_output"]), b.at(job["b"]).transposed(), a.at(job["grad_a"])},
          {a.at(job["a"]).transposed(), c.at(job["grad_output"]), b.at(job["grad_b"])}};
}

// A loop for each product.
void add_steps(Plan& plan, const Job<MatMul>& job, const std::vector<MainLoop>& loops) {
  const std::vector<Multiplication> called = multiplications(job, job.op);
  const std::vector<Multiplication> as_tuned = multiplications(job, job.tuned);
  for (std::size_t i = 0; i < called.size(); ++i) {
    if (!called[i].c.base) continue;
    const Product tuned = as_tuned[i].product(false);
    Product product = called[i].product(job.accumulate);
    product.tuned = &tuned;
    loops[i].multiply(plan, product);
  }
}

std::vector<MainLoop> standard_first(MainLoops loops) {
  std::ranges::stable_sort(loops.list, std::greater{}, &MainLoop::standard);
  return loops.list;
}

// The two gradients' loops are paired in order of promise. Where a family takes only one of the
// two products, the other gets the best general loop.
CandidateList<Job<MatMul>> candidates_for(const Job<MatMul>& job, const Target& target,
                                          ListMainLoops source) {
  CandidateList<Job<MatMul>> found;
  std::vector<std::vector<MainLoop>> lists;
  std::size_t longest = 0;
  for (const Multiplication& each : multiplications(job, job.op)) {
    const MainLoops loops = source(each.product(false), target);
    found.declined = loops.declined;
    longest = std::max(longest, loops.list.size());
    lists.push_back(standard_first(
        loops.list.empty() ? best_loops(each.product(false), target, Precision::float32) : loops));
    if (loops.list.empty()) lists.back().resize(std::min<std::size_t>(lists.back().size(), 1));
  }
  if (std::ranges::any_of(lists, &std::vector<MainLoop>::empty)) return found;
  for (std::size_t rank = 0; rank < longest; ++rank) {
    std::vector<MainLoop> loops;
    loops.reserve(lists.size());
    for (const auto& list : lists) loops.push_back(list[rank < list.size() ? rank : 0]);
    const std::string &first = loops.front().name, &second = loops.back().name;
    found.list.push_back(
        {first == second ? first : fmt::format("{}+{}", first, second),
         std::ranges::all_of(loops, &MainLoop::standard),
         [loops](Plan& plan, const Job<MatMul>& each) { add_steps(plan, each, loops); },
         std::ranges::max(loops, {}, &MainLoop::family).family});
  }
  return found;
}

void add_reference(Plan& plan, const Job<MatMul>& job) {
  const auto strides = [](const Operand& of) {
    return shared::MatrixStrides{of.batch.stride, of.heads.stride, of.rows.stride,
                                 of.columns.stride};
  };
  for (const auto& [a, b, c] : multiplications(job, job.op)) {
    if (!c.base) continue;
    const Index items =
        c.batch.size * c.heads.size * ceil_div(c.rows.size, 4) * ceil_div(c.columns.size, 4);
    const Index group = small_group(plan.device());
    plan.launch_in_pieces(Program{"reference/matmul.cl"}.storing({job.type}), "matmul",
                          Grid::covering(items, group), 16 * group * a.columns.size,
                          shared::MatMul{.batch = c.batch.size,
                                         .heads = c.heads.size,
                                         .m = c.rows.size,
                                         .n = c.columns.size,
                                         .k = a.columns.size,
                                         .accumulate = job.accumulate,
                                         .a = strides(a),
                                         .b = strides(b),
                                         .c = strides(c)},
                          a.base, b.base, c.base);
  }
}

std::vector<Family<Job<MatMul>>> families(Direction /*direction*/) {
  std::vector<Family<Job<MatMul>>> all;
  all.reserve(main_loop_families.size() + 1);
  for (const MainLoopFamily& family : main_loop_families)
    all.push_back({family.name, [&family](const Job<MatMul>& job, const Target& target) {
                     return candidates_for(job, target, family.list);
                   }});
  all.push_back({reference_name, always<Job<MatMul>, add_reference>});
  return all;
}

std::vector<Tensor> tensors_of(const Job<MatMul>& job, Precision precision) {
  const MatMul& op = job.op;
  const auto [a, b, c] = forward_of(op);
  if (job.is_forward())
    return {reads("a", a.shape(), trial_factors), reads("b", b.shape(), trial_factors),
            writes("output", c.shape(), sum_tolerance(op.k, precision, job.type))};
  const bool of_a = job.gives("grad_a"), of_b = job.gives("grad_b");
  if (!of_a && !of_b && !job.has_a_zero())
    refuse(".grad_a and .grad_b are null, and one at least is needed");
  return {reads("grad_output", c.shape(), trial_factors),
          reads("a", a.shape(), trial_factors).only_if(of_b),
          reads("b", b.shape(), trial_factors).only_if(of_a),
          writes("grad_a", a.shape(), sum_tolerance(op.n, precision, job.type)).only_if(of_a),
          writes("grad_b", b.shape(), sum_tolerance(op.m, precision, job.type)).only_if(of_b)};
}

Index flops_of(const Job<MatMul>& job) {
  const MatMul& op = job.op;
  return volume({job.is_forward() ? 2 : 4, op.batch, op.heads, op.m, op.n, op.k});
}

Fields fields_of(MatMul& op) {
  return joined({{required("batch", &op.batch),
                  varying(required("m", &op.m)),
                  varying(required("n", &op.n)),
                  varying(required("k", &op.k)),
                  {"transpose_a", &op.transpose_a},
                  {"transpose_b", &op.transpose_b},
                  {"heads", &op.heads, 1}},
                 STRIDE_FIELDS(op, a_strides),
                 STRIDE_FIELDS(op, b_strides),
                 STRIDE_FIELDS(op, output_strides),
                 {{"type", &op.type}}});
}

Definition<MatMul> definition() {
  using F = MatMul::ForwardArgs;
  using B = MatMul::BackwardArgs;
  return {
      .name = "matmul",
      .fields = fields_of,
      .forward = batched<F>({.tensors = {{"a", &F::a}, {"b", &F::b}, {"output", &F::output}},
                             .sizes = {{"m", &F::m}, {"n", &F::n}, {"k", &F::k}}}),
      .backward = batched<B>({.tensors = {{"grad_output", &B::grad_output},
                                          {"a", &B::a},
                                          {"b", &B::b},
                                          {"grad_a", &B::grad_a},
                                          {"grad_b", &B::grad_b}},
                              .sizes = {{"m", &B::m}, {"n", &B::n}, {"k", &B::k}}}),
      .tensors = tensors_of,
      .flops = flops_of,
      .families = families,
      .examples = {
          "batch=3 m=67 n=35 k=129", "batch=29 m=10 n=9 k=33 transpose_b=true",
          "batch=2 m=1 n=41 k=1031 transpose_a=true",
          "batch=2 m=19 n=1 k=23 transpose_a=true transpose_b=true",
          "batch=1 m=35 n=33 k=4099 transpose_a=true",
          "batch=2 m=20 n=20 k=12 transpose_b=true heads=3 a_strides.head=12 a_strides.row=108"}};
}

}  // namespace
}  // namespace detail

const detail::Signature& MatMul::signature() {
  static const auto* const made = detail::define(detail::definition());
  return *made;
}

std::size_t MatMul::a_bytes() const { return detail::tensor_bytes(*this, "a"); }
std::size_t MatMul::b_bytes() const { return detail::tensor_bytes(*this, "b"); }
std::size_t MatMul::output_bytes() const { return detail::tensor_bytes(*this, "output"); }

std::ostream& operator<<(std::ostream& out, const MatMul& op) { return detail::print(out, op); }

}  // namespace kernpick
