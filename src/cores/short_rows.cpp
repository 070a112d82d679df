#include "cores/short_rows.hpp"

#include <algorithm>

#include "cores/map.hpp"
#include "cores/reduce.hpp"

namespace kernpick::detail {
namespace {

// Every work-item has equally many.
Index rows_per_tile(const Tiles& tiles, Index length) {
  const Index abreast = tiles.threads * tiles.width;
  return tiles.floats / (abreast * length) * abreast;
}

}  // namespace

Program Tiles::specialised(const Program& program, Index length) const {
  return program.with({{"WIDTH", width},
                       {"THREADS", threads},
                       {"TILE", floats},
                       {"LENGTH", length == fixed_length ? length : 0},
                       {"NEEDS_ALIGNMENT", 0}});
}

shared::Tiles Tiles::packed(Index rows, Index length) const {
  return {rows, rows_per_tile(*this, length), divisor(length)};
}

Index Tiles::groups(Index rows, Index length) const {
  const Index tiles = ceil_div(rows, rows_per_tile(*this, length));
  // Equally many for each, and no more than one sum may take.
  return ceil_div(tiles, std::min(ceil_div(tiles, most_groups), longest_sum));
}

Tiles Tiles::adding_up(const Device& device) const {
  constexpr Index items_to_fill_a_core = 2048;
  Tiles fewer = *this;
  if (!device.is_cpu)
    fewer.most_groups = device.cores * std::min<Index>(items_to_fill_a_core / threads, 24);
  return fewer;
}

std::vector<Tiles> tiles_for(const Device& device, Index length) {
  std::vector<Tiles> all;
  if (device.is_cpu) {
    if (length <= 64) all.push_back({map_widths(device)[0], 1, 4096});
    return all;
  }
  // Small tiles leave room for many groups, whose loads and arithmetic then overlap.
  for (const auto& [threads, longest] : {std::pair<Index, Index>{128, 15}, {64, 31}, {32, 63}}) {
    const Tiles tiles{1, std::min(threads, small_group(device)), threads * longest, length};
    // A program's kernels have three among them, and some runtimes count them all.
    if (length <= longest && 3 * tiles.floats * float_bytes <= device.local_memory_bytes)
      all.push_back(tiles);
  }
  return all;
}

}  // namespace kernpick::detail
