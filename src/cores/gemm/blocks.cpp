#include "cores/gemm/blocks.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "cores/gemm/split.hpp"

namespace kernpick::detail::shared {
#include "gemm/blocks.h"
}

namespace kernpick::detail {
namespace {

// A product's size in blocks.
struct Extents {
  Index count, m, n, steps;

  [[nodiscard]] Index tiles(const BlockTiling& tiling) const {
    return count * ceil_div(m, tiling.blocks_m) * ceil_div(n, tiling.blocks_n);
  }
};

struct Estimate {
  Index splits;
  double cycles;
};

// A rough model. It only orders the list and splits the sum; the race decides.
double cycles(const Extents& size, const Device& device, const BlockKernel& kernel,
              const BlockTiling& tiling, Index splits) {
  constexpr double to_store_a_block = 200, to_start_a_tile = 400;
  constexpr double to_launch = 7000, to_add_up_a_block = 2000;
  const auto real = [](Index value) { return static_cast<double>(value); };
  const double blocks = real(tiling.blocks_m * tiling.blocks_n);
  const double step =
      std::max(blocks * kernel.cycles_per_block,
               real(tiling.blocks_m + tiling.blocks_n) * kernel.cycles_to_fetch_a_block);
  // Another group on the core multiplies meanwhile.
  const double ends = (blocks * to_store_a_block + to_start_a_tile) / real(tiling.groups_per_core);
  const double waves = real(ceil_div(size.tiles(tiling) * splits, device.cores));
  const double partial_blocks = real(volume({size.count, size.m, size.n, splits}));
  return waves * (real(ceil_div(size.steps, splits)) * step + ends) +
         (splits > 1 ? to_launch + partial_blocks * to_add_up_a_block / real(device.cores) : 0);
}

Estimate best_split(const Extents& size, const Device& device, const BlockKernel& kernel,
                    const BlockTiling& tiling) {
  const Index least = ceil_div(size.steps, kernel.most_steps);
  Estimate best{least, cycles(size, device, kernel, tiling, least)};
  for (Index waves = 1; waves <= 8; ++waves) {
    const Index groups = waves * device.cores * tiling.groups_per_core;
    const Index splits = std::clamp(groups / size.tiles(tiling), least, size.steps);
    const double cost = cycles(size, device, kernel, tiling, splits);
    if (cost < best.cycles) best = {splits, cost};
  }
  return best;
}

// As many columns of tiles as share a cache well, and divide their number.
Index band_of(Index tiles_n) {
  Index band = std::min<Index>(tiles_n, 12);
  while (tiles_n % band != 0) --band;
  return band;
}

// How a launch goes through a product.
struct Schedule {
  Index steps_per_split, shares, groups;
  Index stages;
  bool keeps_b;
};

// Where b is a few blocks, every core would wait for the same few lines of the cache. So a group
// that stays in one column of tiles keeps them, in a ring that is a whole number of tiles long.
Schedule persistent(Schedule schedule, const Extents& size, const BlockTiling& tiling,
                    const Device& device) {
  const Index tiles_n = ceil_div(size.n, tiling.blocks_n);
  const Index most_groups = device.cores * tiling.groups_per_core;
  if (schedule.shares <= most_groups) return schedule;
  schedule.groups = most_groups;
  schedule.keeps_b = size.count == 1 && schedule.steps_per_split == size.steps &&
                     size.steps <= tiling.stages && band_of(tiles_n) == tiles_n &&
                     most_groups % tiles_n == 0;
  if (schedule.keeps_b) schedule.stages -= tiling.stages % size.steps;
  return schedule;
}

// `b` is the product's, or that turned.
shared::BlockProduct packed(const BlockProduct& product, const BlockOperand& b,
                            const Destination& to, const BlockTiling& tiling,
                            const Schedule& schedule) {
  constexpr Index vector = 8;
  const Index tiles_n = ceil_div(b.line_blocks(), tiling.blocks_n);
  const Epilogue& epilogue = to.epilogue;
  const shared::Lines columns = product.b.packed_lines();
  // A vector of c must not straddle two of b's blocks.
  const bool has_vectors =
      to.view.has_vectors(vector) && to.view.base.is_aligned() && columns.run % vector == 0;
  return {.a = product.a.packed(),
          .b = b.packed(),
          .rows = product.a.packed_lines(),
          .columns = columns,
          .c = to.view.packed(),
          .epilogue = epilogue.packed(),
          .c_is_narrow = is_narrow(to.view.base.type),
          .c_has_vectors = has_vectors,
          .c_runs_down = !has_vectors && !to.view.is_row_major(),
          .bias_is_narrow = is_narrow(epilogue.bias.type),
          .is_plain = (has_vectors || is_narrow(to.view.base.type)) && to.view.columns.is_plain() &&
                      to.view.columns.inner().stride == 1 &&
                      (!epilogue.bias || epilogue.bias_per_row == 0) && !epilogue.accumulate,
          .steps = product.a.steps(),
          .steps_per_split = schedule.steps_per_split,
          .shares = schedule.shares,
          .stages = schedule.stages,
          .keeps_b = schedule.keeps_b,
          .band = divisor(band_of(tiles_n)),
          .tiles_m = divisor(ceil_div(product.a.line_blocks(), tiling.blocks_m)),
          .bands = divisor(tiles_n / band_of(tiles_n)),
          .count = divisor(product.c.count)};
}

// A tiling, and how much more or less finely to split its sums than the model would.
struct Choice {
  BlockKernel kernel;
  BlockTiling tiling;
  double split_factor;

  [[nodiscard]] bool turns_b(DataType type, Along columns) const {
    return !kernel.transposes_floats && must_turn_b(type, columns);
  }

  [[nodiscard]] Program program(const BlockOperand& a, const BlockOperand& b,
                                const Device& device) const {
    return Program{
        kernel.file,
        {{"A_ALONG_DEPTH", a.along_depth()},
         {"B_ALONG_DEPTH", b.along_depth()},
         {"IMAGES_HAVE_TAPS", a.patches.images_have_taps() || b.patches.images_have_taps()},
         {"BLOCKS_M", tiling.blocks_m},
         {"BLOCKS_N", tiling.blocks_n},
         {"STAGES", tiling.stages},
         {"FULL_PRECISION", kernel.splits_floats},
         {"STAND_IN", device.has_stand_ins}}}
        .with(kernel.defines(tiling, device))
        .storing({a.type()});
  }
};

void multiply_blocks(Plan& plan, const BlockProduct& product, const Choice& choice) {
  const Device& device = plan.device();
  const BlockTiling& tiling = choice.tiling;
  const Destination& c = product.c;
  const Extents size{c.count, product.a.line_blocks(), product.b.line_blocks(), product.a.steps()};
  plan.require(
      support_program(plan.device(), c.storage(DataType::float32)));  // another batch may be split

  const Plan::Scope scope{plan};
  const BlockOperand b = choice.turns_b(product.b.type(), product.b.columns)
                             ? turned(plan, product.b, c.count)
                             : product.b;
  constexpr Index bytes_of_two_tensor_maps = 256;
  const Index most_groups =
      std::min(device.cores * tiling.groups_per_core, size.tiles(tiling) * size.steps);
  const bool is_persistent = choice.kernel.is_persistent;
  const Address maps =
      is_persistent ? plan.allocate(most_groups * bytes_of_two_tensor_maps, DataType::boolean)
                    : Address{};

  const auto modelled = static_cast<double>(best_split(size, device, choice.kernel, tiling).splits);
  const Index wanted =
      std::min(static_cast<Index>(modelled * choice.split_factor), plan.room_for(c.elements()));
  const Index steps =
      ceil_div(size.steps, std::max(wanted, ceil_div(size.steps, choice.kernel.most_steps)));
  const Index splits = ceil_div(size.steps, steps);
  const Index m = c.view.rows.size(), n = c.view.columns.size();
  const Destination to =
      splits == 1 ? c : Destination{View::dense(plan.allocate(splits * c.elements()), m, n, n)};

  const Index shares = size.tiles(tiling) * splits;
  Schedule schedule{steps, shares, shares, tiling.stages, false};
  if (is_persistent) schedule = persistent(schedule, size, tiling, device);
  plan.launch(choice.program(product.a, b, device), "gemm", {schedule.groups, tiling.threads},
              packed(product, b, to, tiling, schedule), product.a.patches.base, b.patches.base,
              to.view.base, to.epilogue.bias, maps);
  if (splits > 1) sum_splits(plan, to.view.base, splits, c);
}

// An operand as it is stored: by lines and depth, or the other way round.
View as_stored(const View& lines_by_depth, Along columns) {
  return columns == Along::depth ? lines_by_depth : lines_by_depth.transposed();
}

// Where the operands' copies do not fit in scratch, it halves the larger one.
void multiply_in_pieces(Plan& plan, const Product& product, Along a_columns, Along b_columns,
                        const Choice& choice) {
  const View a = as_stored(product.a, a_columns), b = as_stored(product.b.transposed(), b_columns);
  const bool splits = choice.kernel.splits_floats;
  const Fetching fetching = choice.kernel.fetching;
  const Index parts = splits ? products_of_parts : 0;
  const Index parts_of_b = std::max<Index>(parts, choice.turns_b(product.type(), b_columns));
  const Index of_a = elements_to_copy(a, product.count, fetching) +
                     volume({parts, product.count, product.m(), product.k()}),
              of_b = elements_to_copy(b, product.count, fetching) +
                     volume({parts_of_b, product.count, product.n(), product.k()});
  // This leaves a quarter as much again for the rest.
  const Index floats = (of_a + of_b) / 4 * 5 * bytes_of(product.type()) / float_bytes;
  if (floats > 0 && plan.room_for(floats) == 0) {
    const std::vector<Product> pieces = halves(product, of_a >= of_b, block_lines);
    for (const Product& piece : pieces)
      multiply_in_pieces(plan, piece, a_columns, b_columns, choice);
    if (!pieces.empty()) return;
  }
  const Plan::Scope scope{plan};
  const BlockProduct blocks{
      BlockOperand::boxed_along_x(patches_of(plan, a, product.count, fetching), a_columns),
      BlockOperand::boxed_along_x(patches_of(plan, b, product.count, fetching), b_columns),
      product.destination()};
  multiply_blocks(plan, splits ? in_heads_and_tails(plan, blocks) : blocks, choice);
}

void multiply(Plan& plan, const Product& product, const Choice& choice) {
  const Product& tuned = product.as_tuned();
  const auto columns = [](const View& lines_by_depth) {
    return lines_by_depth.is_row_major() ? Along::depth : Along::lines;
  };
  const Along of_a = choice.kernel.fetching == Fetching::surfaces ? Along::depth : columns(tuned.a);
  multiply_in_pieces(plan, product, of_a, columns(tuned.b.transposed()), choice);
  sum_rows_of_a(plan, product);
}

std::string name_of(const BlockTiling& tiling) {
  std::string tile =
      fmt::format("{}x{}", tiling.blocks_m * block_lines, tiling.blocks_n * block_lines);
  if (tiling.wave_m == 0) return tile;
  return fmt::format("{}-{}x{}{}{}", tile, tiling.wave_m, tiling.wave_n,
                     tiling.stages == 1 ? "-one-stage" : "",
                     tiling.has_large_register_file ? "-256-registers" : "");
}

}  // namespace

MainLoops block_loops(const Product& product, const Device& device, const BlockKernel& kernel,
                      std::span<const BlockTiling> tilings) {
  const auto blocks = [](Index size) { return ceil_div(size, block_lines); };
  const Extents size{product.count, blocks(product.m()), blocks(product.n()),
                     ceil_div(product.k(), block_depth(product.type())) *
                         (kernel.splits_floats ? products_of_parts : 1)};
  std::vector<std::pair<Estimate, BlockTiling>> ranked;
  for (const BlockTiling& tiling : tilings)
    ranked.emplace_back(best_split(size, device, kernel, tiling), tiling);
  std::ranges::stable_sort(ranked, {}, [](const auto& entry) {
    return std::pair{!entry.second.may_be_standard, entry.first.cycles};
  });

  MainLoops loops;
  const auto add = [&](const BlockTiling& tiling, const char* suffix, double split_factor,
                       bool standard) {
    const Choice choice{kernel, tiling, split_factor};
    loops.list.push_back(
        {.name = name_of(tiling) + suffix,
         .standard = standard,
         .multiply = [choice](Plan& plan, const Product& each) { multiply(plan, each, choice); }});
    if (!kernel.splits_floats && kernel.fetching == Fetching::pieces)
      loops.list.back().multiply_blocks = [choice](Plan& plan, const BlockProduct& each) {
        multiply_blocks(plan, each, choice);
      };
  };
  for (const auto& [estimate, tiling] : ranked)
    add(tiling, "", 1, tiling.may_be_standard && loops.list.size() < kernel.standard_count);
  // Another split needs no other program.
  const auto& [estimate, best] = ranked.front();
  const bool is_standard = estimate.splits > 1 && kernel.standard_count > 1;
  add(best, "-more-parts", 2, is_standard);
  add(best, "-fewer-parts", 0.5, is_standard);
  // A split costs a second launch, which small tiles may do without.
  const auto unsplit = [&](const BlockTiling& tiling) {
    return tiling.may_be_standard ? cycles(size, device, kernel, tiling, 1) : HUGE_VAL;
  };
  const BlockTiling& whole = *std::ranges::min_element(tilings, {}, unsplit);
  add(whole, "-one-part", 0, is_standard && unsplit(whole) < 1.5 * estimate.cycles);
  return loops;
}

}  // namespace kernpick::detail
