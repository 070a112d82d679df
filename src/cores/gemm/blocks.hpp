// The host's side of the main loops of 16 bits.
#pragma once

#include <span>

#include "cores/gemm/product.hpp"

namespace kernpick::detail {

struct BlockTiling {
  Index blocks_m, blocks_n;
  Index stages;
  Index threads;
  Index groups_per_core = 1;  // that local memory and registers allow
};

struct BlockKernel {
  const char* file;
  std::vector<Define> (*defines)(const BlockTiling&, const Device&);
  bool is_persistent;       // a group takes tile after tile
  double cycles_per_block;  // for a core to multiply a pair, at best
  std::size_t standard_count;
};

// The tilings in the order of a cost model.
MainLoops block_loops(const Product& product, const Device& device, const BlockKernel& kernel,
                      std::span<const BlockTiling> tilings);

}  // namespace kernpick::detail
