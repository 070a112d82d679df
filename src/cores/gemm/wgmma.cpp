#include "cores/gemm/blocks.hpp"

namespace kernpick::detail {
namespace {

// Four warps to each block of a, and two that copy. A core has 227 KiB of local memory.
constexpr auto tilings = std::to_array<BlockTiling>({
    {2, 4, 4, 320},
    {2, 3, 5, 320},
    {2, 2, 6, 320},
    {4, 1, 4, 576},
    {1, 4, 5, 192},
    {1, 3, 3, 192, 2},
    {1, 2, 4, 192, 2},
    {2, 1, 3, 320, 2},
    {1, 1, 6, 192, 2},
});

std::vector<Define> defines_for(const BlockTiling& tiling, const Device& device) {
  return {{"THREADS", tiling.threads}, {"NEEDS_SM_90A", !device.has_stand_ins}};
}

// Copying the parts takes memory's time, and each is used as often as the other operand has lines.
bool repays_heads_and_tails(const Product& product) {
  const bool is_plain =
      product.a.columns.is_plain() && product.b.rows.is_plain() && product.c.columns.is_plain();
  return product.count == 1 && is_plain && product.k() >= 256 &&
         volume({product.m(), product.n()}) >= 512 * (product.m() + product.n());
}

}  // namespace

MainLoops wgmma_loops(const Product& product, const Target& target) {
  if (!target.device.has(Atom::hopper)) return {.declined = "needs NVIDIA's Hopper"};
  const bool splits_floats = !is_narrow(product.type()) && target.precision == Precision::float32;
  if (splits_floats && !repays_heads_and_tails(product))
    return {.declined = "takes float32 in one large product"};
  std::vector<BlockTiling> pool(tilings.begin(), tilings.end());
  for (BlockTiling& tiling : pool) tiling.threads -= target.device.has_stand_ins ? 64 : 0;
  // It then keeps its sums twice.
  if (splits_floats)
    std::erase_if(pool, [](const BlockTiling& tiling) { return tiling.blocks_n != 2; });
  return block_loops(product, target.device,
                     {.file = "gemm/block_wgmma.cl",
                      .defines = defines_for,
                      .is_persistent = !target.device.has_stand_ins,
                      .cycles_per_block = 128,
                      .standard_count = splits_floats ? 1U : 4U,
                      .splits_floats = splits_floats},
                     pool);
}

}  // namespace kernpick::detail
