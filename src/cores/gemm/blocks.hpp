// The host's side of the block loops, which run matrix units on operands with bounds.
#pragma once

#include <span>

#include "cores/gemm/product.hpp"

namespace kernpick::detail {

struct BlockTiling {
  Index blocks_m, blocks_n;
  Index stages;
  Index threads;
  Index groups_per_core = 1;  // that local memory and registers allow
  // For loops with several kinds of wave.
  Index wave_m = 0, wave_n = 0;
  bool has_large_register_file = false;
  bool may_be_standard = true;
};

struct BlockKernel {
  std::string file;
  std::function<std::vector<Define>(const BlockTiling&, const Device&)> defines;
  bool is_persistent;       // a group takes tile after tile
  double cycles_per_block;  // for a core to multiply a pair, at best
  std::size_t standard_count;
  bool splits_floats = false;      // into heads and tails, for float32's accuracy
  bool transposes_floats = false;  // and so needs no b turned
  // Surfaces are plain matrices, and a's must run along its depth.
  Fetching fetching = Fetching::pieces;
  // In one sum. Units that truncate their sums use a quarter of the accuracy contract over 1024.
  Index most_steps = 1024;
  double cycles_to_fetch_a_block = 170;
};

// The tilings in the order of a cost model.
MainLoops block_loops(const Product& product, const Device& device, const BlockKernel& kernel,
                      std::span<const BlockTiling> tilings);

}  // namespace kernpick::detail
