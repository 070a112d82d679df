// The held core: a team of work-items keeps each row in its registers.
#pragma once

#include "cores/rows.hpp"

namespace kernpick::detail {

struct Holders {
  template <class... Values>
  void launch(Plan& plan, const Program& program, const char* kernel, Index rows, Index length,
              const Values&... values) const {
    plan.launch(specialised(program, plan.device()), kernel,
                Grid::covering(rows * teams.lanes, teams.threads), teams.packed(rows, length),
                values...);
  }
  [[nodiscard]] Program specialised(const Program& program, const Device& device) const {
    return teams.specialised(program, device)
        .with({{"PIECES", pieces},
               {"LANE_BITS", teams.packed(0, 0).lane_bits},
               {"IS_FULL", is_full},
               {"NEEDS_ALIGNMENT", teams.width > 1}});
  }
  [[nodiscard]] Index capacity() const { return teams.lanes * pieces * teams.width; }
  [[nodiscard]] std::string name() const { return fmt::format("{}x{}", teams.lanes, pieces); }

  Teams teams;
  Index pieces;          // to a work-item
  bool is_full = false;  // may be set if no call shortens the rows
};

// Those that can hold `arrays` of a row's length, the most promising first.
std::vector<Holders> holders_for(const Device& device, Index length, DataType type, Index arrays);

inline constexpr const char* why_rows_are_not_held =
    "takes rows that fit a GPU's registers, of whole vectors or of more than 32 elements";

// The candidates of a family on this core that holds two arrays, and has no other parameter.
template <class Job, Index (*length_of)(const Job&),
          void (*add_steps)(Plan&, const Job&, const Holders&)>
CandidateList<Job> in_registers(const Job& tuned, const Target& target) {
  CandidateList<Job> candidates{.declined = why_rows_are_not_held};
  for (const Holders& holders : holders_for(target.device, length_of(tuned), tuned.type, 2)) {
    candidates.list.push_back({holders.name(), candidates.list.size() < 2,
                               [=](Plan& plan, const Job& job) { add_steps(plan, job, holders); }});
  }
  return candidates;
}

}  // namespace kernpick::detail
