#include "cores/short_rows.hpp"

#include <algorithm>

#include "cores/map.hpp"
#include "cores/reduce.hpp"

namespace kernpick::detail {
namespace {

// Every work-item has equally many. On a GPU a row takes an odd number of floats.
Index rows_per_tile(const Tiles& tiles, Index length) {
  const Index abreast = tiles.threads * tiles.width;
  return tiles.floats / (abreast * (tiles.width > 1 ? length : length | 1)) * abreast;
}

}  // namespace

Program Tiles::specialised(const Program& program) const {
  return program.with(
      {{"WIDTH", width}, {"THREADS", threads}, {"TILE", floats}, {"NEEDS_ALIGNMENT", 0}});
}

shared::Tiles Tiles::packed(Index rows, Index length) const {
  return {rows, rows_per_tile(*this, length), divisor(length)};
}

Index Tiles::count(Index rows, Index length) const {
  return ceil_div(rows, rows_per_tile(*this, length));
}

std::vector<Tiles> tiles_for(const Device& device, Index length) {
  std::vector<Tiles> all;
  if (device.is_cpu) {
    if (length <= 64) all.push_back({map_widths(device)[0], 1, 4096});
    return all;
  }
  // Small tiles leave room for many groups, whose loads and arithmetic then overlap.
  for (const auto& [threads, longest] : {std::pair<Index, Index>{128, 15}, {64, 31}}) {
    const Tiles tiles{1, std::min(threads, small_group(device)), threads * longest};
    // A program's kernels have three among them, and some runtimes count them all.
    if (length <= longest && 3 * tiles.floats * float_bytes <= device.local_memory_bytes)
      all.push_back(tiles);
  }
  return all;
}

}  // namespace kernpick::detail
