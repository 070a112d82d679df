#include "cores/gemm/patches.hpp"

namespace kernpick::detail {
namespace {

bool can_be_fetched(const View& view, Index count) {
  const auto is_whole = [](Index elements) { return elements % piece_elements == 0; };
  const Level &rows = view.rows.inner(), &columns = view.columns.inner();
  return view.base.is_aligned() && view.rows.is_plain() && view.columns.is_plain() &&
         columns.stride == 1 && is_whole(columns.size) && rows.stride >= 0 &&
         is_whole(rows.stride) &&
         (count == 1 || (is_whole(view.stride) && is_whole(view.run.stride)));
}

constexpr Index rows_per_item = 4;

Program copying_program(DataType type) {
  return Program{"gemm/patches.cl", {{"ROWS", rows_per_item}}}.storing({type});
}

View copy_in_pieces(Plan& plan, const View& source, Index count) {
  const Index rows = source.rows.size(), pieces = ceil_div(source.columns.size(), piece_elements);
  const Index row_groups = ceil_div(rows, rows_per_item), row = pieces * piece_elements;
  const Address copy = plan.allocate(volume({count, rows, row}), source.base.type);
  int32(count * rows * row);  // the kernels index it in 32 bits
  const Index items = count * row_groups * pieces;
  plan.launch(copying_program(copy.type), "copy_pieces",
              Grid::covering(items, small_group(plan.device())), source.packed(), int32(items),
              divisor(pieces), divisor(row_groups), source.base, copy);
  return View::dense(copy, rows, row, row);
}

// The tensor copy engine skips at most 7 pixels at a time, and spans at most 256.
bool can_box(const Reach& reach, Index box) {
  return box == 1 || (reach.stride <= 8 && box * reach.stride <= 256);
}

}  // namespace

Patches Patches::boxed() const {
  Patches best = *this, tried = *this;
  best.x.box = best.y.box = 1;
  best.image.box = block_side;
  // Among equals the last wins, whose places lie closest together.
  for (tried.x.box = 1; tried.x.box <= block_side; tried.x.box *= 2) {
    for (tried.y.box = 1; tried.x.box * tried.y.box <= block_side; tried.y.box *= 2) {
      tried.image.box = block_side / tried.x.box / tried.y.box;
      if (can_box(x, tried.x.box) && can_box(y, tried.y.box) &&
          tried.row_blocks() <= best.row_blocks())
        best = tried;
    }
  }
  return best;
}

Patches patches_of(Plan& plan, const View& matrices, Index count) {
  plan.require(copying_program(matrices.base.type));  // another call's may be misaligned
  const View view =
      can_be_fetched(matrices, count) ? matrices : copy_in_pieces(plan, matrices, count);
  Patches patches{view.base, matrices.columns.size(),
                  Reach::of_places(view.rows.size(), view.rows.inner().stride, block_side)};
  patches.runs = {count, view.stride};
  if (view.run.size == 1) return patches;
  patches.run = {view.run.size, view.stride};
  patches.runs = {count / view.run.size, view.run.stride};
  if (view.stride != 0) patches.image = {.size = view.run.size, .step = view.stride};
  return patches;
}

Index elements_to_copy(const View& matrices, Index count) {
  if (can_be_fetched(matrices, count)) return 0;
  return volume({count, matrices.rows.size(), round_up(matrices.columns.size(), piece_elements)});
}

}  // namespace kernpick::detail
