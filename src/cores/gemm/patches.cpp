#include "cores/gemm/patches.hpp"

#include <bit>

namespace kernpick::detail {
namespace {

// In elements: of where a matrix starts, and of a row in a copy.
Index alignment_for(Fetching fetching, DataType type) {
  return (fetching == Fetching::surfaces ? cache_line : widest_load) / bytes_of(type);
}

bool can_be_fetched(const View& view, Index count, Fetching fetching) {
  const DataType type = view.base.type;
  const Index alignment = alignment_for(fetching, type);
  const auto is_whole = [&](Index elements) { return elements % piece_of(type) == 0; };
  const Level &rows = view.rows.inner(), &columns = view.columns.inner();
  const bool is_surface =
      columns.size >= alignment && (rows.size == 1 || rows.stride >= columns.size);
  return view.base.is_aligned(alignment * bytes_of(type)) && view.rows.is_plain() &&
         view.columns.is_plain() && columns.stride == 1 && is_whole(columns.size) &&
         rows.stride >= 0 && is_whole(rows.stride) &&
         (count == 1 || (view.stride % alignment == 0 && view.run.stride % alignment == 0)) &&
         (fetching == Fetching::pieces || is_surface);
}

Index row_of_copy(const View& matrices, Fetching fetching) {
  return round_up(matrices.columns.size(), alignment_for(fetching, matrices.base.type));
}

constexpr Index rows_per_item = 4;

Program copying_program(DataType type) {
  return Program{"gemm/patches.cl", {{"ROWS", rows_per_item}, {"PIECE", piece_of(type)}}}.storing(
      {type});
}

View copy_in_pieces(Plan& plan, const View& source, Index count, Index row) {
  const Index rows = source.rows.size(), pieces = row / piece_of(source.base.type);
  const Index row_groups = ceil_div(rows, rows_per_item);
  const Address copy = plan.allocate(volume({count, rows, row}), source.base.type);
  int32(count * rows * row);  // the kernels index it in 32 bits
  const Index items = count * row_groups * pieces;
  plan.launch(copying_program(copy.type), "copy_pieces",
              Grid::covering(items, small_group(plan.device())), source.packed(), int32(items),
              divisor(pieces), divisor(row_groups), source.base, copy);
  return View::dense(copy, rows, row, row);
}

// The tensor copy engine skips at most 7 pixels at a time, and spans at most 256.
bool can_box(const Reach& reach) {
  return reach.box == 1 || (reach.stride <= 8 && reach.box * reach.stride <= 256);
}

// An axis of one pixel still needs a valid step.
Index valid_step(Index size, Index step) { return size > 1 ? step : widest_load; }

shared::Reach packed_reach(const Reach& reach) {
  return {.size = reach.size,
          .step = valid_step(reach.size, reach.step),
          .first = reach.first,
          .stride = reach.stride,
          .dilation = reach.dilation,
          .places = reach.places,
          .box_bits = std::countr_zero(static_cast<std::uint64_t>(reach.box)),
          .boxes = divisor(reach.boxes()),
          .taps = divisor(reach.taps)};
}

BlockOperand rewritten(Plan& plan, const BlockOperand& operand, Index count, Index parts,
                       Index tail_part) {
  const Index depth = block_depth(operand.type()), block = block_lines * depth;
  const Index lines = operand.line_blocks(), steps = operand.steps() * parts;
  const Index blocks = volume({count, lines, operand.steps()});
  const Index elements = volume({blocks, parts, block});
  const Address copy = plan.allocate(elements);
  int32(elements);  // the kernels index it in 32 bits
  plan.launch(copying_program(copy.type), "rewrite_blocks",
              Grid::covering(blocks * block / 16, small_group(plan.device())), operand.packed(),
              int32(operand.along_depth()), int32(blocks), divisor(operand.steps()), divisor(lines),
              int32(parts), int32(tail_part), operand.patches.base, copy);
  return BlockOperand::boxed_along_x({.base = copy,
                                      .channels = depth,
                                      .x = Reach::of_places(block_lines, depth),
                                      .y = Reach::of_taps(steps, block),
                                      .image = Reach::of_places(lines, steps * block),
                                      .runs = {count, lines * steps * block}},
                                     Along::depth);
}

}  // namespace

BlockOperand BlockOperand::boxed(const Patches& patches, Along columns) {
  BlockOperand best{patches, columns}, tried = best;
  const Index box = best.box();
  best.patches.image.box = box;
  // Among equals the last wins, whose places lie closest together.
  Reach &x = tried.patches.x, &y = tried.patches.y;
  for (x.box = 1; x.box <= box; x.box *= 2) {
    for (y.box = 1; x.box * y.box <= box; y.box *= 2) {
      tried.patches.image.box = box / x.box / y.box;
      if (can_box(x) && can_box(y) && tried.row_blocks() <= best.row_blocks()) best = tried;
    }
  }
  return best;
}

BlockOperand BlockOperand::boxed_along_x(const Patches& patches, Along columns) {
  BlockOperand operand{patches, columns};
  operand.patches.x.box = operand.box();
  return operand;
}

BlockOperand BlockOperand::boxed_like(const BlockOperand& other, Patches patches) {
  for (Reach Patches::*axis : {&Patches::x, &Patches::y, &Patches::image})
    (patches.*axis).box = (other.patches.*axis).box;
  return {patches, other.columns};
}

shared::Patches BlockOperand::packed() const {
  const Index runs = patches.runs.stride == 0 ? 1 : patches.runs.size;
  return {.x = packed_reach(patches.x),
          .y = packed_reach(patches.y),
          .image = packed_reach(patches.image),
          .channels = patches.channels,
          .chunks = divisor(ceil_div(patches.channels, chunk())),
          .run = divisor(patches.run.size),
          .image_per_matrix = patches.run.stride != 0,
          .runs = runs,
          .run_step = valid_step(runs, patches.runs.stride)};
}

shared::Lines BlockOperand::packed_lines() const {
  const Index run = along_depth() ? block_lines : patches.channels;
  return {.run = run, .blocks = divisor(ceil_div(run, block_lines))};
}

BlockOperand turned(Plan& plan, const BlockOperand& operand, Index count) {
  return rewritten(plan, operand, count, 1, 0);
}

BlockProduct in_heads_and_tails(Plan& plan, const BlockProduct& product) {
  const BlockOperand a = rewritten(plan, product.a, product.c.count, products_of_parts, 0);
  return {a, rewritten(plan, product.b, product.c.count, products_of_parts, 1), product.c};
}

Patches patches_of(Plan& plan, const View& matrices, Index count, Fetching fetching) {
  plan.require(copying_program(matrices.base.type));  // another call's may be misaligned
  const View view = can_be_fetched(matrices, count, fetching)
                        ? matrices
                        : copy_in_pieces(plan, matrices, count, row_of_copy(matrices, fetching));
  constexpr Index longest_row_of_a_surface = Index{1} << 24;
  if (fetching == Fetching::surfaces &&
      std::max(view.rows.inner().stride, view.columns.size()) * bytes_of(view.base.type) >
          longest_row_of_a_surface)
    throw DoesNotFit{ErrorCode::bad_input, "2D reads take rows of at most 16 MiB"};
  Patches patches{view.base, matrices.columns.size(),
                  Reach::of_places(view.rows.size(), view.rows.inner().stride)};
  patches.runs = {count, view.stride};
  if (view.run.size == 1) return patches;
  patches.run = {view.run.size, view.stride};
  patches.runs = {count / view.run.size, view.run.stride};
  if (view.stride != 0) patches.image = {.size = view.run.size, .step = view.stride};
  return patches;
}

Index elements_to_copy(const View& matrices, Index count, Fetching fetching) {
  if (can_be_fetched(matrices, count, fetching)) return 0;
  return volume({count, matrices.rows.size(), row_of_copy(matrices, fetching)});
}

}  // namespace kernpick::detail
