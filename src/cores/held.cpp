#include "cores/held.hpp"

#include <algorithm>

#include "cores/reduce.hpp"

namespace kernpick::detail {

std::vector<Holders> holders_for(const Device& device, Index length, DataType type, Index arrays) {
  const Index width = widest_load / bytes_of(type);
  if (device.is_cpu || length % width != 0) return {};
  const Index budget = device.registers == RegisterBudget::large    ? 192
                       : device.registers == RegisterBudget::medium ? 96
                                                                    : 32;
  std::vector<Holders> all;
  for (const Index pieces : {2, 4, 3, 1}) {
    Teams teams = Teams{width, small_group(device), 1}.sharing(length, pieces * width);
    // Small groups wait less at barriers.
    teams.threads = std::min(teams.threads, std::max<Index>(teams.lanes, 128));
    if (ceil_div(length, teams.lanes * width) == pieces && pieces * width * arrays <= budget)
      all.push_back({teams, pieces});
  }
  std::ranges::stable_sort(all, {}, &Holders::capacity);
  return all;
}

}  // namespace kernpick::detail
