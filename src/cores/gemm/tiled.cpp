#include "cores/gemm/tiled.hpp"

#include <algorithm>

#include "cores/gemm/split.hpp"

namespace kernpick::detail {
namespace {

constexpr double launch_cycles = 8000;

struct Estimate {
  Index splits;
  double cycles;
};

// A rough model of any GPU. It only orders the list and splits the sum; the race decides.
double cycles(const Product& product, const Device& device, double peak, const Tiling& tiling,
              Index splits) {
  constexpr double bytes_per_cycle = 14;  // for each compute unit

  constexpr double cycles_per_load = 1.0 / 8;
  constexpr double prologue_terms = 48;
  const auto real = [](Index value) { return static_cast<double>(value); };

  const Index groups = product.count * splits * ceil_div(product.m(), tiling.tile_m) *
                       ceil_div(product.n(), tiling.tile_n);
  // A compute unit with few threads cannot hide latency.
  const double groups_per_unit =
      std::max(real(ceil_div(groups, device.cores)), 320 / real(tiling.threads())) +
      64 / real(tiling.threads());
  const double per_term = real(tiling.tile_m * tiling.tile_n) / peak +
                          real(tiling.tile_m + tiling.tile_n) * cycles_per_load;
  const double terms = real(round_up(ceil_div(product.k(), splits), tiling.tile_k));
  const double partial_bytes =
      real(2 * float_bytes * splits) * real(product.destination().elements());
  return groups_per_unit * per_term * (terms + prologue_terms) +
         (splits > 1 ? launch_cycles + partial_bytes / bytes_per_cycle / real(device.cores) : 0);
}

Estimate best_split(const Product& product, const Device& device, const TiledKernel& kernel,
                    const Tiling& tiling) {
  const Index tiles =
      product.count * ceil_div(product.m(), tiling.tile_m) * ceil_div(product.n(), tiling.tile_n);
  const Index least = least_splits(product, kernel.terms_per_rounding);
  const double peak = kernel.multiply_adds_per_cycle;
  Estimate best{least, cycles(product, device, peak, tiling, least)};
  for (Index waves = 1; waves <= 24; ++waves) {
    const Index splits = std::clamp(waves * device.cores / tiles, least, product.k());
    const double cost = cycles(product, device, peak, tiling, splits);
    if (cost < best.cycles) best = {splits, cost};
  }
  return best;
}

// Each operand is seen as lines (a's rows, b's columns) by depth.
std::vector<Define> load_defines(const View& a, const View& b) {
  const auto width = [](const View& lines_by_depth) -> Index {
    const bool along_depth = lines_by_depth.is_row_major();
    return (along_depth ? lines_by_depth : lines_by_depth.transposed()).has_vectors() ? 4 : 1;
  };
  // To compile fewer programs, load a's depth as float4 only if b allows float4 too.
  const bool narrow = a.is_row_major() && (width(b) == 1 || (b.is_row_major() && width(a) == 1));
  return {{"A_ALONG_DEPTH", a.is_row_major()},
          {"A_WIDTH", narrow ? 1 : width(a)},
          {"B_ALONG_DEPTH", b.is_row_major()},
          {"B_WIDTH", narrow ? 1 : width(b)}};
}

void multiply(Plan& plan, const Product& product, const TiledKernel& kernel, const Tiling& tiling,
              double split_factor) {
  const Product& tuned = product.as_tuned();
  std::vector<Define> defines = load_defines(tuned.a, tuned.b.transposed());
  defines.insert(defines.end(), {{"TILE_M", tiling.tile_m},
                                 {"TILE_N", tiling.tile_n},
                                 {"TILE_K", tiling.tile_k},
                                 {"ITEM_M", tiling.item_m},
                                 {"ITEM_N", tiling.item_n},
                                 {"STAGES", tiling.stages}});
  defines.insert(defines.end(), kernel.defines.begin(), kernel.defines.end());
  const Index splits = best_split(product, plan.device(), kernel, tiling).splits;
  launch_product(plan, product,
                 {.program = Program{kernel.file, defines},
                  .group_size = tiling.threads(),
                  .tile_m = tiling.tile_m,
                  .tile_n = tiling.tile_n,
                  .tile_k = tiling.tile_k,
                  .splits = static_cast<Index>(static_cast<double>(splits) * split_factor),
                  .least_splits = least_splits(product, kernel.terms_per_rounding),
                  .sums_rows_of_a = product.a.is_row_major()});
}

bool fits(const Tiling& tiling, const Device& device, const TiledKernel& kernel) {
  const Index floats = tiling.stages * (tiling.tile_m + tiling.tile_n + 8) * tiling.tile_k;
  return tiling.threads() <= device.max_work_group &&
         floats * float_bytes <= kernel.local_memory_bytes;
}

}  // namespace

MainLoops tiled_loops(const Product& product, const Device& device, const TiledKernel& kernel,
                      std::span<const Tiling> tilings) {
  std::vector<std::pair<Estimate, Tiling>> ranked;
  for (const Tiling& tiling : tilings) {
    if (!fits(tiling, device, kernel)) continue;
    ranked.emplace_back(best_split(product, device, kernel, tiling), tiling);
  }
  std::ranges::stable_sort(ranked, {}, [](const auto& entry) { return entry.first.cycles; });

  MainLoops loops{.declined = "no tile fits the device's work-groups and local memory"};
  const auto add = [&](const Tiling& tiling, const char* suffix, double split_factor,
                       bool standard) {
    loops.list.push_back({fmt::format("{}x{}x{}-{}x{}{}", tiling.tile_m, tiling.tile_n,
                                      tiling.tile_k, tiling.item_m, tiling.item_n, suffix),
                          standard,
                          [kernel, tiling, split_factor](Plan& plan, const Product& each) {
                            multiply(plan, each, kernel, tiling, split_factor);
                          },
                          true, split_factor == 1});
  };
  // A product whose arithmetic is dwarfed by its launch cannot repay a second build.
  const auto per_unit = volume({product.destination().elements(), product.k()}) / device.cores;
  const bool is_small =
      static_cast<double>(per_unit) / kernel.multiply_adds_per_cycle < launch_cycles / 4;
  const std::size_t wanted =
      is_small ? std::min<std::size_t>(kernel.standard_count, 1) : kernel.standard_count;
  std::size_t listed = 0;
  for (const auto& [estimate, tiling] : ranked) {
    add(tiling, "", 1, tiling.standard && listed++ < wanted);
  }
  // Another split needs no other program, so the best guess's are standard.
  listed = 0;
  for (const auto& [estimate, tiling] : ranked) {
    const bool is_best = tiling.standard && listed++ == 0 && kernel.standard_count > 1;
    add(tiling, "-more-parts", 2, is_best);
    add(tiling, "-fewer-parts", 0.5, is_best && estimate.splits > 1);
    // A split costs a second launch, which a small product may do without.
    if (is_best) {
      const double unsplit = cycles(product, device, kernel.multiply_adds_per_cycle, tiling, 1);
      add(tiling, "-one-part", 0, estimate.splits > 3 && unsplit < 2 * estimate.cycles);
    }
  }
  return loops;
}

}  // namespace kernpick::detail
