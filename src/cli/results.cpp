#include "cli/results.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace kernpick::cli {

Result attempt(Report (*work)(const Context&, const Problem&), std::string (*fault)(const Report&),
               const Context& context, const Job& job) {
  Result result{.name = job.name,
                .report = {.problem = job.problem.text()},
                .count = job.count,
                .network = job.network};
  try {
    result.report = work(context, job.problem);
    result.error = fault(result.report);
  } catch (const std::exception& error) {
    result.error = error.what();
  }
  return result;
}

std::vector<Step> steps_of(const std::vector<Result>& results) {
  std::vector<Step> steps;
  for (const Result& result : results) {
    if (result.network.empty()) continue;
    if (steps.empty() || steps.back().file != result.network) steps.push_back({result.network});
    Step& step = steps.back();
    step.calls += result.count;
    step.time += result.count * result.report.time();
    if (result.report.time() == Seconds::zero()) ++step.untimed;
  }
  return steps;
}

std::vector<DeviceRank> weighted_by_counts(std::vector<DeviceRank> ranks,
                                           const std::vector<Job>& jobs) {
  for (DeviceRank& rank : ranks) {
    rank.total = {};
    for (std::size_t i = 0; i < rank.problems.size(); ++i) {
      rank.total.resident += jobs[i].count * rank.problems[i].resident;
      rank.total.with_transfers += jobs[i].count * rank.problems[i].with_transfers;
    }
  }
  const auto failed = std::ranges::find_if_not(ranks, &std::string::empty, &DeviceRank::error);
  std::ranges::stable_sort(ranks.begin(), failed, {},
                           [](const DeviceRank& rank) { return rank.total.with_transfers; });
  return ranks;
}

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
