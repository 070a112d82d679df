#include "cli/results.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace kernpick::cli {

std::string selection_fault(const Report& report) {
  return report.selected.empty() ? "no candidate both ran and was right" : "";
}

std::string verification_fault(const Report& report) {
  std::vector<std::string> faults;
  for (const CandidateReport& candidate : report.candidates) {
    if (candidate.outcome == Outcome::failed) faults.push_back(candidate.name + " failed");
    if (candidate.outcome == Outcome::rejected) faults.push_back(candidate.name + " is wrong");
  }
  if (faults.empty() &&
      std::ranges::count(report.candidates, Outcome::verified, &CandidateReport::outcome) == 0) {
    return "no candidate could be checked";
  }
  return fmt::format("{}", fmt::join(faults, ", "));
}

}  // namespace kernpick::cli
