#include "cores/gemm/split.hpp"

#include <algorithm>
#include <cmath>

namespace kernpick::detail::shared {
#include "gemm/product.h"
}

namespace kernpick::detail {
namespace {

// Along the way that the program reads it, which at a size of 1 may not be the way that it runs.
bool has_vectors(const View& view, const View& as_tuned) {
  return (as_tuned.is_row_major() ? view : view.transposed()).has_vectors();
}

Destination row_sums_of(const Product& product) {
  return Destination::vector(product.a_row_sums, product.count * product.m(),
                             product.epilogue.accumulate);
}

Product rows_of(Product product, Index first, Index count) {
  for (View* view : {&product.a, &product.c}) {
    const Index stride = view->rows.inner().stride;
    view->base = view->base + first * stride;
    view->rows = {Level{count, stride}};
  }
  product.epilogue.bias = product.epilogue.bias + first * product.epilogue.bias_per_row;
  return product;
}

}  // namespace

// The rms error of a running sum is below 3e-8 * sqrt(roundings / 2); it gets half the variance.
Index most_roundings(const Product& product) {
  return std::min(static_cast<Index>(std::pow(product.allowed_error / 3e-8, 2)), longest_sum);
}

Index least_splits(const Product& product, Index terms_per_rounding) {
  return ceil_div(product.k(), most_roundings(product) * terms_per_rounding);
}

void launch_product(Plan& plan, const Product& product, const TileGrid& grid) {
  const Destination whole = product.destination();
  const Program for_whole = grid.program.storing(whole.storage(product.type()));
  const Program for_splits = grid.program.storing({product.type(), DataType::float32});
  // Another batch may be split where this one is not. Partial sums are float32, so in 16 bits that
  // is a second build, which a short sum is spared.
  const bool may_split =
      !is_narrow(product.type()) || product.a.columns.has_batch() || product.as_tuned().k() >= 1024;
  plan.require(for_whole);
  if (may_split) plan.require(for_splits);
  if (may_split) plan.require(support_program(plan.device(), whole.storage(DataType::float32)));
  const Index m = product.m();
  const Index n = product.n();
  const Index outputs = product.count * m * n;
  const bool with_sums = product.a_row_sums && grid.sums_rows_of_a;
  const Index floats_per_split = outputs + (with_sums ? product.count * m : 0);
  const Index wanted = std::max(
      std::min(may_split ? grid.splits : 1, plan.room_for(floats_per_split)), grid.least_splits);
  const Index terms = round_up(ceil_div(product.k(), wanted), grid.tile_k);
  const Index splits = ceil_div(product.k(), terms);
  {
    const Plan::Scope scope{plan};
    Destination to = whole;
    Address sums = with_sums ? product.a_row_sums : Address{};
    if (splits > 1) {
      to = {View::dense(plan.allocate(splits * floats_per_split), m, n, n)};
      if (with_sums) sums = to.view.base + splits * outputs;
    }
    const Index tiles_m = ceil_div(m, grid.tile_m);
    const Index tiles_n = ceil_div(n, grid.tile_n);
    const Product& tuned = product.as_tuned();
    const Index shares = tiles_m * tiles_n * product.count * splits;
    const shared::Product packed{
        .a = product.a.packed(),
        .b = product.b.transposed().packed(),
        .c = to.view.packed(),
        .epilogue = to.epilogue.packed(),
        .tile_m = grid.tile_m,
        .tile_n = grid.tile_n,
        .terms_per_split = terms,
        .a_has_vectors = has_vectors(product.a, tuned.a),
        .b_has_vectors = has_vectors(product.b.transposed(), tuned.b.transposed()),
        .c_has_vectors = to.view.has_vectors(),
        .shares = shares,
        .shares_per_group = divisor(grid.shares_per_group),
        .tiles_m = divisor(tiles_m),
        .tiles_n = divisor(tiles_n),
        .count = divisor(product.count)};
    plan.launch(splits > 1 ? for_splits : for_whole, "gemm",
                {ceil_div(shares, grid.shares_per_group), grid.group_size}, packed, product.a.base,
                product.b.base, to.view.base, to.epilogue.bias, sums);
    if (splits > 1) {
      sum_splits(plan, to.view.base, splits, whole);
      if (with_sums) sum_splits(plan, sums, splits, row_sums_of(product));
    }
  }
  if (!with_sums) sum_rows_of_a(plan, product);
}

std::vector<Product> halves(const Product& product, bool of_rows, Index lines) {
  const Product by_rows = of_rows ? product : product.transposed();
  if (by_rows.m() <= lines || !by_rows.a.rows.is_plain() || !by_rows.c.rows.is_plain()) return {};
  const Index half = round_up(by_rows.m() / 2, lines);
  const Product first = rows_of(by_rows, 0, half),
                second = rows_of(by_rows, half, by_rows.m() - half);
  if (of_rows) return {first, second};
  return {first.transposed(), second.transposed()};
}

void sum_rows_of_a(Plan& plan, const Product& product) {
  if (!product.a_row_sums) return;
  const View& a = product.a;
  sum_rows(plan, {a.base, {Level{product.count, a.stride}, a.rows.inner()}, a.columns},
           row_sums_of(product));
}

}  // namespace kernpick::detail
