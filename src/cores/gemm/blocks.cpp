#include "cores/gemm/blocks.hpp"

#include <algorithm>
#include <bit>

#include "cores/gemm/split.hpp"

namespace kernpick::detail::shared {
#include "gemm/blocks.h"
}

namespace kernpick::detail {
namespace {

static_assert(block_side == shared::BLOCK);

// The units truncate their sums. Over this many steps that uses a quarter of the accuracy contract.
constexpr Index most_steps = 1024;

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
  constexpr double to_fetch_a_block = 170, to_store_a_block = 200, to_start_a_tile = 400;
  constexpr double to_launch = 7000, to_add_up_a_block = 2000;
  const auto real = [](Index value) { return static_cast<double>(value); };
  const double blocks = real(tiling.blocks_m * tiling.blocks_n);
  const double step = std::max(blocks * kernel.cycles_per_block,
                               real(tiling.blocks_m + tiling.blocks_n) * to_fetch_a_block);
  // Another group on the core multiplies meanwhile.
  const double ends = (blocks * to_store_a_block + to_start_a_tile) / real(tiling.groups_per_core);
  const double waves = real(ceil_div(size.tiles(tiling) * splits, device.cores));
  const double partial_blocks = real(volume({size.count, size.m, size.n, splits}));
  return waves * (real(ceil_div(size.steps, splits)) * step + ends) +
         (splits > 1 ? to_launch + partial_blocks * to_add_up_a_block / real(device.cores) : 0);
}

Estimate best_split(const Extents& size, const Device& device, const BlockKernel& kernel,
                    const BlockTiling& tiling) {
  const Index least = ceil_div(size.steps, most_steps);
  Estimate best{least, cycles(size, device, kernel, tiling, least)};
  for (Index waves = 1; waves <= 8; ++waves) {
    const Index groups = waves * device.cores * tiling.groups_per_core;
    const Index splits = std::clamp(groups / size.tiles(tiling), least, size.steps);
    const double cost = cycles(size, device, kernel, tiling, splits);
    if (cost < best.cycles) best = {splits, cost};
  }
  return best;
}

// An axis of one pixel still needs a valid step.
Index valid_step(Index size, Index step) { return size > 1 ? step : piece_elements; }

shared::Reach packed(const Reach& reach) {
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

shared::Patches packed(const Patches& patches) {
  const Index runs = patches.runs.stride == 0 ? 1 : patches.runs.size;
  return {.x = packed(patches.x),
          .y = packed(patches.y),
          .image = packed(patches.image),
          .channels = patches.channels,
          .chunks = divisor(ceil_div(patches.channels, block_side)),
          .run = divisor(patches.run.size),
          .image_per_matrix = patches.run.stride != 0,
          .runs = runs,
          .run_step = valid_step(runs, patches.runs.stride)};
}

// As many columns of tiles as share a cache well, and divide their number.
Index band_of(Index tiles_n) {
  Index band = std::min<Index>(tiles_n, 12);
  while (tiles_n % band != 0) --band;
  return band;
}

shared::BlockProduct packed(const BlockProduct& product, const Destination& to,
                            const BlockTiling& tiling, Index steps_per_split, Index shares) {
  const Index tiles_n = ceil_div(product.b.line_blocks(), tiling.blocks_n);
  const Epilogue& epilogue = to.epilogue;
  // A vector of c must not straddle two of b's blocks.
  const bool are_blocks_whole =
      product.b.along_depth || product.b.patches.channels % piece_elements == 0;
  const bool has_vectors =
      to.view.has_vectors(piece_elements) && to.view.base.is_aligned() && are_blocks_whole;
  return {.a = packed(product.a.patches),
          .b = packed(product.b.patches),
          .c = to.view.packed(),
          .epilogue = epilogue.packed(),
          .c_is_narrow = is_narrow(to.view.base.type),
          .c_has_vectors = has_vectors,
          .bias_is_narrow = is_narrow(epilogue.bias.type),
          .is_plain = has_vectors && to.view.columns.is_plain() && !epilogue.bias &&
                      epilogue.negative_slope == 1 && !epilogue.accumulate,
          .steps = product.a.steps(),
          .steps_per_split = steps_per_split,
          .shares = shares,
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

  [[nodiscard]] Program program(const BlockProduct& product, const Device& device) const {
    return Program{kernel.file,
                   {{"A_ALONG_DEPTH", product.a.along_depth},
                    {"B_ALONG_DEPTH", product.b.along_depth},
                    {"BLOCKS_M", tiling.blocks_m},
                    {"BLOCKS_N", tiling.blocks_n},
                    {"STAGES", tiling.stages},
                    {"STAND_IN", device.has_stand_ins}}}
        .with(kernel.defines(tiling, device))
        .storing({product.a.patches.base.type});
  }
};

void multiply_blocks(Plan& plan, const BlockProduct& product, const Choice& choice) {
  const Device& device = plan.device();
  const BlockTiling& tiling = choice.tiling;
  const Destination& c = product.c;
  const Extents size{c.count, product.a.line_blocks(), product.b.line_blocks(), product.a.steps()};
  plan.require(support_program(c.storage(DataType::float32)));  // another batch may be split

  const Plan::Scope scope{plan};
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
  const Index steps = ceil_div(size.steps, std::max(wanted, ceil_div(size.steps, most_steps)));
  const Index splits = ceil_div(size.steps, steps);
  const Index m = c.view.rows.size(), n = c.view.columns.size();
  const Destination to =
      splits == 1 ? c : Destination{View::dense(plan.allocate(splits * c.elements()), m, n, n)};

  const Index shares = size.tiles(tiling) * splits;
  plan.launch(choice.program(product, device), "gemm",
              {is_persistent ? std::min(shares, most_groups) : shares, tiling.threads},
              packed(product, to, tiling, steps, shares), product.a.patches.base,
              product.b.patches.base, to.view.base, to.epilogue.bias, maps);
  if (splits > 1) sum_splits(plan, to.view.base, splits, c);
}

// An operand as it is stored: by lines and depth, or the other way round.
struct Stored {
  View view;
  bool along_depth;

  Stored(const View& lines_by_depth, bool runs_along_depth)
      : view(runs_along_depth ? lines_by_depth : lines_by_depth.transposed()),
        along_depth(runs_along_depth) {}
};

// Some of c's rows, whose axes must be plain.
Product rows_of(Product product, Index first, Index count) {
  for (View* view : {&product.a, &product.c}) {
    const Index stride = view->rows.inner().stride;
    view->base = view->base + first * stride;
    view->rows = {Level{count, stride}};
  }
  product.epilogue.bias = product.epilogue.bias + first * product.epilogue.bias_per_row;
  return product;
}

// Where the operands' copies do not fit in scratch, it halves the larger one.
void multiply_in_pieces(Plan& plan, const Product& product, bool a_along_depth, bool b_along_depth,
                        const Choice& choice) {
  const Stored a{product.a, a_along_depth}, b{product.b.transposed(), b_along_depth};
  const Index of_a = elements_to_copy(a.view, product.count),
              of_b = elements_to_copy(b.view, product.count);
  const Product by_rows = of_a >= of_b ? product : product.transposed();
  const bool can_halve =
      by_rows.m() > block_side && by_rows.a.rows.is_plain() && by_rows.c.rows.is_plain();
  // As floats, which leaves as much again for the rest.
  if (of_a + of_b > 0 && plan.room_for(of_a + of_b) == 0 && can_halve) {
    const Index half = round_up(by_rows.m() / 2, block_side);
    for (const Product& piece :
         {rows_of(by_rows, 0, half), rows_of(by_rows, half, by_rows.m() - half)})
      multiply_in_pieces(plan, of_a >= of_b ? piece : piece.transposed(), a_along_depth,
                         b_along_depth, choice);
    return;
  }
  const Plan::Scope scope{plan};
  multiply_blocks(plan,
                  {{patches_of(plan, a.view, product.count), a_along_depth},
                   {patches_of(plan, b.view, product.count), b_along_depth},
                   product.destination()},
                  choice);
}

void multiply(Plan& plan, const Product& product, const Choice& choice) {
  const Product& tuned = product.as_tuned();
  multiply_in_pieces(plan, product, tuned.a.is_row_major(), tuned.b.transposed().is_row_major(),
                     choice);
  sum_rows_of_a(plan, product);
}

}  // namespace

MainLoops block_loops(const Product& product, const Device& device, const BlockKernel& kernel,
                      std::span<const BlockTiling> tilings) {
  const auto blocks = [](Index size) { return ceil_div(size, block_side); };
  const Extents size{product.count, blocks(product.m()), blocks(product.n()), blocks(product.k())};
  std::vector<std::pair<Estimate, BlockTiling>> ranked;
  for (const BlockTiling& tiling : tilings)
    ranked.emplace_back(best_split(size, device, kernel, tiling), tiling);
  std::ranges::stable_sort(ranked, {}, [](const auto& entry) { return entry.first.cycles; });

  MainLoops loops;
  const auto add = [&](const BlockTiling& tiling, const char* suffix, double split_factor,
                       bool standard) {
    const Choice choice{kernel, tiling, split_factor};
    loops.list.push_back(
        {.name = fmt::format("{}x{}{}", tiling.blocks_m * block_side, tiling.blocks_n * block_side,
                             suffix),
         .standard = standard,
         .multiply = [choice](Plan& plan, const Product& each) { multiply(plan, each, choice); },
         .multiply_blocks =
             [choice](Plan& plan, const BlockProduct& each) {
               multiply_blocks(plan, each, choice);
             }});
  };
  for (const auto& [estimate, tiling] : ranked)
    add(tiling, "", 1, loops.list.size() < kernel.standard_count);
  // Another split needs no other program.
  const auto& [estimate, best] = ranked.front();
  const bool is_standard = estimate.splits > 1 && kernel.standard_count > 1;
  add(best, "-more-parts", 2, is_standard);
  add(best, "-fewer-parts", 0.5, is_standard);
  return loops;
}

}  // namespace kernpick::detail
