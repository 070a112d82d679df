#include "cores/rows.hpp"

#include <algorithm>
#include <bit>

#include "cores/reduce.hpp"

namespace kernpick::detail {

Program Teams::specialised(const Program& program, const Device& device) const {
  // With vector loads, the scalar loops seldom run. Leaving them rolled saves registers where the
  // budget is large, and makes other compilers spill.
  const bool is_roomy = device.registers == RegisterBudget::large;
  const bool is_rolled = width > 1 && width < chunk && is_roomy;
  return program.with({{"WIDTH", width},
                       {"THREADS", threads},
                       {"SINGLY", is_rolled ? 1 : chunk},
                       {"IS_ROOMY", is_roomy},
                       {"IN_STRETCHES", least_stretch > 0}});
}

Teams Teams::sharing(Index things, Index each) const {
  const auto wanted = std::bit_ceil(static_cast<std::uint64_t>(ceil_div(things, each)));
  return {width, threads, std::min(static_cast<Index>(wanted), threads), least_stretch};
}

shared::Rows Teams::packed(Index rows, Index length) const {
  // Each team merges all of its row's surveys, so those are few.
  constexpr Index most_stretches = 256;
  const Index stretch =
      least_stretch > 0 ? round_up(ceil_div(length, most_stretches), least_stretch) : length;
  const Index stretches = least_stretch > 0 ? ceil_div(length, stretch) : 1;
  return {.rows = rows,
          .length = length,
          .lane_bits = std::countr_zero(static_cast<std::uint64_t>(lanes)),
          .teams = rows * stretches,
          .stretches = stretches,
          .stretch_length = stretch,
          .from_the_end = 0};
}

std::vector<Teams> teams_for(const Device& device, Index length, DataType type) {
  if (device.is_cpu) return {{Teams::chunk, 1, 1}};
  // Small groups wait less at barriers, and leave fewer registers unused.
  const Index threads =
      std::min<Index>(length > 128 * Teams::chunk ? 256 : 128, small_group(device));
  std::vector<Teams> all;
  const Index vector = is_narrow(type) && length % 8 == 0 ? 8 : 4;
  for (const Index width : {vector, Index{1}}) {
    if (length % width != 0) continue;
    for (const Index each : {Teams::chunk, 2 * Teams::chunk, 4 * Teams::chunk, 8 * Teams::chunk}) {
      const Teams teams = Teams{width, threads, 1}.sharing(length, each);
      const auto is_same = [&](const Teams& other) {
        return other.width == width && other.lanes == teams.lanes;
      };
      if (std::ranges::none_of(all, is_same)) all.push_back(teams);
    }
  }
  return all;
}

std::vector<Teams> stretch_teams_for(const Device& device, Index length, DataType type) {
  std::vector<Teams> all;
  for (const Index stretch : {4096, 8192, 16384}) {
    if (length <= std::max<Index>(stretch, 8192)) break;
    all.push_back(teams_for(device, length, type).front());
    all.back().least_stretch = stretch;
  }
  return all;
}

}  // namespace kernpick::detail
