// The short rows core: a group takes a tile of whole rows through local memory.
#pragma once

#include <vector>

#include "cores/view.hpp"
#include "plan/family.hpp"

namespace kernpick::detail::shared {
#include "lib/short_rows.h"
}

namespace kernpick::detail {

struct Tiles {
  template <class... Values>
  void launch(Plan& plan, const Program& program, const char* kernel, Index rows, Index length,
              const Values&... values) const {
    plan.launch(specialised(program, length), kernel, {groups(rows, length), threads},
                packed(rows, length), values...);
  }

  // The same, with groups that take tile after tile and add up as they go.
  [[nodiscard]] Tiles adding_up(const Device& device) const;

  [[nodiscard]] Program specialised(const Program& program, Index length) const;
  [[nodiscard]] shared::Tiles packed(Index rows, Index length) const;
  [[nodiscard]] Index groups(Index rows, Index length) const;

  Index width, threads;
  Index floats;            // of a tile
  Index fixed_length = 0;  // rows of this length have a program of their own
  Index most_groups = max_elements;
};

// Those worth a trial on rows of this length, the most promising first. A long row has none.
std::vector<Tiles> tiles_for(const Device& device, Index length);

// The candidates of a family on this core. They take any shorter rows too.
template <class Job, Index (*length_of)(const Job&),
          void (*add_steps)(Plan&, const Job&, const Tiles&)>
CandidateList<Job> in_tiles(const Job& tuned, const Target& target) {
  CandidateList<Job> candidates{.declined = "takes rows of a few dozen elements at most"};
  for (const Tiles& tiles : tiles_for(target.device, length_of(tuned))) {
    candidates.list.push_back({fmt::format("{}x{}-{}", tiles.threads, tiles.width, tiles.floats),
                               candidates.list.empty(),
                               [=](Plan& plan, const Job& job) { add_steps(plan, job, tiles); }});
  }
  return candidates;
}

}  // namespace kernpick::detail
