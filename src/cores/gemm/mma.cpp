#include "cores/gemm/tiled.hpp"

namespace kernpick::detail {
namespace {

// A warp's tile is 8 * item_m by 4 * item_n.
constexpr auto tilings = std::to_array<Tiling>({
    {128, 128, 16, 8, 16, 3, true},
    {64, 128, 16, 8, 8, 3, true},
    {64, 64, 16, 4, 8, 3, true},
    {32, 128, 16, 4, 8, 3, true},
    {128, 128, 32, 8, 16, 2},
    {128, 128, 16, 8, 8, 4},
    {128, 64, 16, 8, 8, 3},
    {64, 128, 32, 8, 8, 2},
    {64, 256, 16, 8, 16, 3},
    {64, 64, 32, 4, 8, 3},
    {64, 32, 32, 4, 8, 3},
});

// The driver reports 48 KiB, but every card with these instructions allows this much.
constexpr Index local_memory_bytes = 96 << 10;

}  // namespace

Methods mma_methods(const Product& product, const Target& target) {
  if (!target.has_nvidia_mma) return {.declined = "needs NVIDIA's matrix units"};
  const bool full = target.precision == Precision::float32;
  return tiled_methods(product, target.device,
                       {.file = "gemm_mma.cl",
                        .defines = {{"FULL_PRECISION", full}},
                        .multiply_adds_per_cycle = full ? 320.0 : 640.0,
                        .local_memory_bytes = local_memory_bytes,
                        .standard_count = 2},
                       tilings);
}

}  // namespace kernpick::detail
