#include "cores/gemm/blocks.hpp"
#include "cores/gemm/tiled.hpp"

namespace kernpick::detail {
namespace {

// A warp's tile is 8 * item_m by 4 * item_n. TF32 has the registers for larger ones, and needs
// them to keep the units fed.
constexpr auto tilings(bool full_precision) {
  return std::to_array<Tiling>({
      {64, 64, 32, 4, 8, 3, true},
      {128, 64, 16, 8, 8, 3, full_precision},
      {32, 128, 16, 4, 8, 3, true},
      {64, 32, 32, 4, 8, 3, true},
      {64, 64, 16, 4, 8, 3},
      {64, 128, 16, 8, 8, 3},
      {64, 128, 32, 8, 8, 2, !full_precision},
      {128, 64, 32, 8, 8, 2},
      {128, 128, 16, 8, 8, 4},
      {128, 128, 16, 8, 16, 3, !full_precision},
      {128, 128, 32, 8, 16, 2},
  });
}

// The driver reports 48 KiB, but every card with these instructions allows this much.
constexpr Index local_memory_bytes = 96 << 10;

constexpr auto tilings_of_16_bits = std::to_array<BlockTiling>({
    {2, 2, 3, 128, 2},
    {2, 1, 3, 128, 2},
    {1, 2, 3, 128, 2},
    {1, 1, 3, 128, 2},
    {4, 2, 2, 256},
});

std::vector<Define> defines_of_16_bits(const BlockTiling& tiling, const Device& /*device*/) {
  const Index strips = tiling.blocks_m * tiling.blocks_n * 4, warps = tiling.threads / 32;
  return {{"THREADS", tiling.threads}, {"STRIPS", strips / warps}};
}

// Beside Hopper's loop these win only where that one's longer start counts.
bool is_wgmma_allowed(const Target& target) {
  return target.device.has(Atom::hopper) && target.allows("wgmma");
}

MainLoops loops_of_16_bits(const Product& product, const Target& target) {
  const bool is_short =
      volume({product.count, product.m(), product.n(), product.k()}) < 1'000'000'000;
  return block_loops(product, target.device,
                     {.file = "gemm/block_mma.cl",
                      .defines = defines_of_16_bits,
                      .is_persistent = false,
                      .cycles_per_block = 220,
                      .standard_count = !is_wgmma_allowed(target) ? 2U
                                        : is_short                ? 1U
                                                                  : 0U},
                     tilings_of_16_bits);
}

}  // namespace

bool is_mma_allowed(const Target& target) {
  return target.device.has(Atom::nvidia_tf32) && target.allows("mma");
}

bool runs_on_block_loops(DataType type, const Target& target) {
  const Device& device = target.device;
  if (!is_narrow(type)) return target.precision == Precision::tf32 && is_wgmma_allowed(target);
  return (device.has(Atom::nvidia_16_bits) && target.allows("mma")) || is_wgmma_allowed(target) ||
         runs_on_waves(type, target);
}

bool is_mma_accurate_for(const Product& product) {
  constexpr double error_of_split_products = 1e-6;
  return product.allowed_error >= 2 * error_of_split_products;
}

MainLoops mma_loops(const Product& product, const Target& target) {
  if (!target.device.has(is_narrow(product.type()) ? Atom::nvidia_16_bits : Atom::nvidia_tf32))
    return {.declined = "needs NVIDIA's matrix units"};
  if (is_narrow(product.type())) return loops_of_16_bits(product, target);
  if (!is_mma_accurate_for(product)) return {.declined = "the matrix units are too inexact"};
  const bool full = target.precision == Precision::float32;
  return tiled_loops(product, target.device,
                     {.file = "gemm/mma.cl",
                      .defines = {{"FULL_PRECISION", full}},
                      .multiply_adds_per_cycle = full ? 192.0 : 512.0,
                      .terms_per_rounding = full ? 16 : 1,
                      .local_memory_bytes = local_memory_bytes,
                      .standard_count = !full && is_wgmma_allowed(target) ? 1U : 2U},
                     tilings(full));
}

}  // namespace kernpick::detail
