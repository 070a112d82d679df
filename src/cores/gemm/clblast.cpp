// CLBlast's Gemm as a main loop. Gathering a view of patches for it is im2col.
#include <algorithm>

#include "cores/copy.hpp"
#include "cores/gemm/split.hpp"

namespace kernpick::detail {
namespace {

bool has_dense_rows(const View& view) {
  return view.rows.is_plain() && view.columns.is_plain() && view.columns.inner().stride == 1 &&
         view.rows.inner().stride >= view.columns.size() && view.run_step() == 0;
}

BlasProduct::Matrix operand(Plan& plan, const View& view, Index count) {
  const bool is_float32 = view.base.type == DataType::float32;
  if (is_float32 && has_dense_rows(view))
    return {view.base, view.rows.inner().stride, view.stride, false};
  if (is_float32 && has_dense_rows(view.transposed())) {
    return {view.base, view.columns.inner().stride, view.stride, true};
  }
  const View copy = gather(plan, view, count, DataType::float32);
  return {copy.base, view.columns.size(), copy.stride, false};
}

void multiply(Plan& plan, const Product& product) {
  const Index m = product.m();
  const Index n = product.n();
  {
    const Plan::Scope scope{plan};
    const Address sums = plan.allocate(product.count * m * n);
    BlasProduct block{.count = product.count,
                      .m = m,
                      .n = n,
                      .a = operand(plan, product.a, product.count),
                      .b = operand(plan, product.b, product.count),
                      .c = {sums, n, m * n}};
    for (Index done = 0; done < product.k(); done += block.k) {
      block.k = std::min(longest_sum, product.k() - done);
      block.accumulate = done > 0;
      plan.add(block);
      block.a.base = block.a.base + block.k * (block.a.transposed ? block.a.leading_dim : 1);
      block.b.base = block.b.base + block.k * (block.b.transposed ? 1 : block.b.leading_dim);
    }
    sum_splits(plan, sums, 1, product.destination());
  }
  sum_rows_of_a(plan, product);
}

}  // namespace

// On a CPU it is ten times slower than the CPU loop, and compiles for ten seconds.
MainLoops clblast_loops(const Product& product, const Target& target) {
  if (!target.has_clblast) return {.declined = "the library was built without CLBlast"};
  // Each stretch of a sum is a call of its own, and very many take long to plan.
  const bool is_long = product.k() > 1024 * longest_sum;
  return {{{"", !target.device.is_cpu && !runs_on_block_loops(product.type(), target) && !is_long,
            multiply}}};
}

}  // namespace kernpick::detail
