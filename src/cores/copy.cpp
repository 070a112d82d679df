#include "cores/copy.hpp"

#include "cores/reduce.hpp"

namespace kernpick::detail::shared {
#include "lib/copy.h"
}

namespace kernpick::detail {

namespace {

void launch_gather(Plan& plan, const View& source, Index count, Address to, Index leading_dim,
                   bool accumulate) {
  const Index tiles_down = ceil_div(source.rows.size(), shared::GATHER_TILE);
  const Index tiles_across = ceil_div(leading_dim, shared::GATHER_TILE);
  plan.launch(support_program(plan.device(), {source.base.type, to.type}), "gather",
              {count * tiles_down * tiles_across, small_group(plan.device())}, source.packed(),
              int32(source.is_row_major() ? 1 : 0), int32(leading_dim), divisor(tiles_down),
              divisor(tiles_across), int32(accumulate), source.base, to);
}

}  // namespace

View gather(Plan& plan, const View& source, Index count, DataType type, Index row_multiple) {
  const Index rows = source.rows.size();
  const Index leading_dim = round_up(source.columns.size(), row_multiple);
  const Address gathered = plan.allocate(volume({count, rows, leading_dim}), type);
  launch_gather(plan, source, count, gathered, leading_dim, false);
  return View::dense(gathered, rows, leading_dim, leading_dim);
}

void gather_into(Plan& plan, const View& source, Index count, Address tensor, bool accumulate) {
  launch_gather(plan, source, count, tensor, source.columns.size(), accumulate);
}

void copy(Plan& plan, const View& source, Index columns, Address tensor, bool accumulate) {
  const Index elements = source.rows.size() * columns;
  plan.launch(
      support_program(plan.device(), {source.base.type, tensor.type}), "copy_rows",
      Grid::covering(ceil_div(elements, shared::COPIES_PER_ITEM), small_group(plan.device())),
      source.packed(), divisor(columns), int32(elements), int32(accumulate), source.base, tensor);
}

Planes pad(Plan& plan, const Planes& source, Size2d origin, Size2d size) {
  const Index elements = volume({source.count, size.height, size.width});
  const Planes padded{plan.allocate(elements, source.base.type), source.count, size};
  const shared::Padding padding{.elements = elements,
                                .height = source.size.height,
                                .width = source.size.width,
                                .top = origin.height,
                                .left = origin.width,
                                .padded_height = divisor(size.height),
                                .padded_width = divisor(size.width)};
  const Program program = support_program(plan.device(), {source.base.type});
  if (plan.device().is_cpu) {
    plan.launch(program, "pad_planes", {source.count, 1}, padding, source.base, padded.base);
  } else {
    plan.launch(
        program, "pad_elements",
        Grid::covering(ceil_div(elements, shared::COPIES_PER_ITEM), small_group(plan.device())),
        padding, source.base, padded.base);
  }
  return padded;
}

void clear(Plan& plan, Address tensor, Index elements) {
  plan.launch(
      support_program(plan.device(), {tensor.type}), "clear",
      Grid::covering(ceil_div(elements, shared::COPIES_PER_ITEM), small_group(plan.device())),
      int32(elements), tensor);
}

}  // namespace kernpick::detail
