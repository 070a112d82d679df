// The host's side of the main loops that stage tiles in local memory.
#pragma once

#include <span>

#include "cores/gemm/product.hpp"

namespace kernpick::detail {

struct Tiling {
  Index tile_m, tile_n, tile_k;
  Index item_m, item_n;  // the results of one work-item
  Index stages = 2;      // tiles in local memory
  bool standard = false;

  [[nodiscard]] Index threads() const { return tile_m / item_m * (tile_n / item_n); }
};

struct TiledLoop {
  const char* file;
  std::vector<Define> defines;
  double multiply_adds_per_cycle;  // of a compute unit, at best
  Index terms_per_rounding;
  Index local_memory_bytes;
  std::size_t standard_count;  // of the standard tilings, how many to list
};

// Whether the device has matrix units, and they are accurate enough for the product.
bool mma_can_serve(const Product& product, const Target& target);

// The tilings that fit the device, in the order of a cost model.
Methods tiled_methods(const Product& product, const DeviceInfo& device, const TiledLoop& loop,
                      std::span<const Tiling> tilings);

}  // namespace kernpick::detail
