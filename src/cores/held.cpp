#include "cores/held.hpp"

#include <algorithm>

#include "cores/reduce.hpp"

namespace kernpick::detail {
namespace {

// Of a work-item's registers. A compute unit's are shared out among a group.
Index floats_to_hold(const Device& device, Index threads) {
  if (device.registers == RegisterBudget::small) return 32;
  if (threads > 256) return 64;
  return device.registers == RegisterBudget::large ? 192 : 96;
}

Index largest_team(const Device& device) {
  const bool has_room = device.registers == RegisterBudget::large && device.max_work_group >= 512;
  return has_room ? 512 : small_group(device);
}

}  // namespace

std::vector<Holders> holders_for(const Device& device, Index length, DataType type, Index arrays) {
  if (device.is_cpu) return {};
  const Index vector = widest_load / bytes_of(type);
  const Index width = length % vector == 0 ? vector : is_narrow(type) && length % 2 == 0 ? 2 : 1;
  // Fewer lanes with a word each would move only parts of a cache line's sectors.
  const Index least_lanes = width == vector ? 1 : 16 / width;
  std::vector<Holders> all;
  for (const Index pieces : width == vector ? std::vector<Index>{2, 4, 3, 1}
                                            : std::vector<Index>{12, 16, 6, 8, 3, 4, 24, 32}) {
    Teams teams = Teams{width, largest_team(device), 1}.sharing(length, pieces * width);
    // Small groups wait less at barriers.
    teams.threads = std::min(teams.threads, std::max<Index>(teams.lanes, 128));
    const Index used = ceil_div(length, teams.lanes * width);
    if (used <= pieces && 4 * used > 3 * pieces && teams.lanes >= least_lanes &&
        pieces * width * arrays <= floats_to_hold(device, teams.threads))
      all.push_back({teams, pieces});
  }
  std::ranges::stable_sort(all, {}, &Holders::capacity);
  return all;
}

}  // namespace kernpick::detail
