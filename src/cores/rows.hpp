// The rows core: a team of work-items to each row, or to each stretch of a long one.
#pragma once

#include <string>
#include <vector>

#include "plan/family.hpp"

namespace kernpick::detail::shared {
#include "lib/rows.h"
}

namespace kernpick::detail {

struct Teams {
  // One work-item's floats at a time.
  static constexpr Index chunk = 16;

  template <class... Values>
  void launch(Plan& plan, const Program& program, const char* kernel, Index rows, Index length,
              const Values&... values) const {
    launch_over(plan, program, kernel, packed(rows, length), values...);
  }

  // The same, with only the team of each row's first stretch.
  template <class... Values>
  void launch_per_row(Plan& plan, const Program& program, const char* kernel, Index rows,
                      Index length, const Values&... values) const {
    shared::Rows firsts = packed(rows, length);
    firsts.teams = rows;
    launch_over(plan, program, kernel, firsts, values...);
  }

  // Has the kernel leave so many floats for each stretch, in its last argument. Teams that take
  // whole rows need none. It goes from the end, and so leaves the start in the caches.
  template <class... Values>
  Address survey(Plan& plan, Index floats, const Program& program, const char* kernel, Index rows,
                 Index length, const Values&... values) const {
    if (least_stretch == 0) return {};
    shared::Rows all = packed(rows, length);
    all.from_the_end = 1;
    const Address surveys = plan.allocate(floats * all.teams);
    launch_over(plan, program, kernel, all, values..., surveys);
    return surveys;
  }

  template <class... Values>
  void launch_over(Plan& plan, const Program& program, const char* kernel, const shared::Rows& rows,
                   const Values&... values) const {
    plan.launch(specialised(program, plan.device()), kernel,
                Grid::covering(rows.teams * lanes, threads), rows, values...);
  }

  [[nodiscard]] Program specialised(const Program& program, const Device& device) const;

  // The same program, with a lane for each `each` of so many things.
  [[nodiscard]] Teams sharing(Index things, Index each) const;
  [[nodiscard]] shared::Rows packed(Index rows, Index length) const;

  Index width, threads, lanes;
  Index least_stretch = 0;  // if it is set, a team takes only a stretch of a row
};

// The teams worth a trial on rows of this length, the most promising first.
std::vector<Teams> teams_for(const Device& device, Index length, DataType type);

// The same for stretches, which fill the device where rows are few, and stay in its caches from one
// pass to the next. A short row has none.
std::vector<Teams> stretch_teams_for(const Device& device, Index length, DataType type);

// Adds a candidate for each of them. Those of one width share a program, and the widest are
// standard unless the kernel has no registers for vectors.
template <class Job, class Add>
void add_team_candidates(CandidateList<Job>& candidates, const Device& device, Index length,
                         DataType type, const std::string& suffix, const Add& add_steps,
                         bool may_take_vectors = true) {
  const std::vector<Teams> all = teams_for(device, length, type);
  const Index standard_width = may_take_vectors ? all.front().width : all.back().width;
  for (const Teams& teams : all) {
    candidates.list.push_back({fmt::format("{}x{}{}", teams.lanes, teams.width, suffix),
                               teams.width == standard_width,
                               [=](Plan& plan, const Job& job) { add_steps(plan, job, teams); }});
  }
}

// The candidates of a family on this core that has no other parameter.
template <class Job, Index (*length_of)(const Job&),
          void (*add_steps)(Plan&, const Job&, const Teams&)>
CandidateList<Job> in_teams(const Job& tuned, const Target& target) {
  CandidateList<Job> candidates;
  add_team_candidates(candidates, target.device, length_of(tuned), tuned.type, "", add_steps);
  return candidates;
}

template <class Job, Index (*length_of)(const Job&),
          void (*add_steps)(Plan&, const Job&, const Teams&)>
CandidateList<Job> in_stretches(const Job& tuned, const Target& target) {
  CandidateList<Job> candidates{.declined = "takes rows of more than 8,192 elements"};
  for (const Teams& teams : stretch_teams_for(target.device, length_of(tuned), tuned.type)) {
    candidates.list.push_back({fmt::format("{}x{}", teams.least_stretch, teams.width), true,
                               [=](Plan& plan, const Job& job) { add_steps(plan, job, teams); }});
  }
  return candidates;
}

}  // namespace kernpick::detail
