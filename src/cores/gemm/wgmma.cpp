#include "cores/gemm/blocks.hpp"

namespace kernpick::detail {
namespace {

// Four warps to each block of a, and one that copies. A core has 227 KiB of local memory.
constexpr auto tilings = std::to_array<BlockTiling>({
    {2, 4, 4, 288},
    {2, 3, 5, 288},
    {2, 2, 6, 288},
    {4, 1, 4, 544},
    {1, 4, 5, 160},
    {1, 3, 3, 160, 2},
    {1, 2, 4, 160, 2},
    {2, 1, 3, 288, 2},
});

std::vector<Define> defines_for(const BlockTiling& tiling, const Device& device) {
  return {{"THREADS", tiling.threads}, {"NEEDS_SM_90A", !device.has_stand_ins}};
}

}  // namespace

MainLoops wgmma_loops(const Product& product, const Target& target) {
  if (!target.device.has(Atom::hopper_16_bits)) return {.declined = "needs NVIDIA's Hopper"};
  if (!is_narrow(product.type())) return {.declined = "takes 16 bits"};
  std::vector<BlockTiling> pool(tilings.begin(), tilings.end());
  for (BlockTiling& tiling : pool) tiling.threads -= target.device.has_stand_ins ? 32 : 0;
  return block_loops(product, target.device,
                     {.file = "gemm/block_wgmma.cl",
                      .defines = defines_for,
                      .is_persistent = !target.device.has_stand_ins,
                      .cycles_per_block = 128,
                      .standard_count = 4},
                     pool);
}

}  // namespace kernpick::detail
