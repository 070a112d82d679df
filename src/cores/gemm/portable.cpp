#include "cores/gemm/cpu.hpp"
#include "cores/gemm/tiled.hpp"

namespace kernpick::detail {
namespace {

// Few are standard, since each costs a build for each way of loading its operands.
constexpr auto tilings = std::to_array<Tiling>({
    {64, 64, 16, 4, 4, 2, true},
    {128, 128, 8, 8, 8, 2, true},
    {64, 128, 16, 8, 8, 2, true},
    {32, 128, 16, 4, 8, 2, true},
    {32, 32, 16, 4, 4, 2, true},
    {128, 128, 16, 8, 8},
    {128, 64, 16, 8, 8},
    {64, 64, 16, 8, 4},
    {64, 32, 16, 4, 4},
    {16, 64, 16, 4, 4},
    {32, 64, 16, 4, 4},
});

// Floats, by each work-item.
Index prefetched(const Tiling& tiling) {
  return (tiling.tile_m + tiling.tile_n) * tiling.tile_k / tiling.threads();
}

// The block loops copy an operand whose rows are no whole vectors. A huge one may leave no room for
// that, and a small product takes less time than the copy's launch.
bool may_beat_block_loops(const Product& product, const Target& target) {
  constexpr Index multiply_adds_in_a_launch = 400'000;  // to a core
  const auto is_plain = [](const View& view) {
    return view.rows.is_plain() && view.columns.is_plain();
  };
  const auto is_copied = [&](const View& view) {
    return elements_to_copy(view.is_row_major() ? view : view.transposed(), product.count,
                            Fetching::pieces) > 0;
  };
  const Index larger = volume({product.count, std::max(product.m(), product.n()), product.k()});
  if (larger > target.scratch_limit / 2) return true;
  return is_plain(product.a) && is_plain(product.b) &&
         (is_copied(product.a) || is_copied(product.b)) &&
         volume({product.destination().elements(), product.k()}) <
             multiply_adds_in_a_launch * target.device.cores;
}

}  // namespace

MainLoops portable_loops(const Product& product, const Target& target) {
  const Device& device = target.device;
  TiledKernel kernel{.file = "gemm/tiles.cl",
                     .defines = {},
                     .multiply_adds_per_cycle = 128,
                     .terms_per_rounding = 1,
                     .local_memory_bytes = device.local_memory_bytes,
                     .standard_count = 2};
  if (!device.is_cpu) {
    std::vector<Tiling> pool(tilings.begin(), tilings.end());
    // With a smaller budget, a work-item that prefetches more than 16 floats spills.
    if (device.registers != RegisterBudget::large) {
      for (Tiling& tiling : pool) tiling.standard &= prefetched(tiling) <= 16;
    }
    if (device.registers == RegisterBudget::small) {
      std::erase_if(pool, [](const Tiling& tiling) { return tiling.item_m * tiling.item_n > 32; });
      // Here a work-item may prefetch only 8, so the smallest tile has a shallower twin.
      for (Tiling& tiling : pool)
        tiling.standard &= tiling.item_m * tiling.item_n == 16 && prefetched(tiling) <= 8;
      pool.push_back({32, 32, 8, 4, 4, 2, true});
    }
    if (is_mma_allowed(target)) kernel.standard_count = 1;
    // Beside matrix units it wins only where the product is thin, and memory sets the pace.
    // Where they are too inexact, one tiling serves, with the most sums for its loads at its size.
    if (!is_narrow(product.type()) && is_mma_allowed(target)) {
      for (Tiling& tiling : pool) {
        tiling.standard = is_mma_accurate_for(product)
                              ? product.k() <= 64 && tiling.tile_m == 32 && tiling.tile_n == 128
                              : tiling.tile_m == 64 && tiling.tile_n == 64 && tiling.item_m == 8;
      }
    }
    if (is_narrow(product.type()) && runs_on_block_loops(product.type(), target) &&
        !may_beat_block_loops(product, target))
      kernel.standard_count = 0;
    // We have not run those on the hardware, so a driver that gets them wrong must cost only speed.
    if (runs_on_waves(product.type(), target)) kernel.standard_count = 1;
    return tiled_loops(product, device, kernel, pool);
  }

  MainLoops loops{cpu_loops(product, device)};
  // A thorough search tries one GPU tiling, in case the driver vectorises across work-items.
  kernel.standard_count = 0;
  const MainLoops tiled = tiled_loops(product, device, kernel, std::span{tilings}.first(1));
  if (!tiled.list.empty()) loops.list.push_back(tiled.list.front());
  return loops;
}

}  // namespace kernpick::detail
