#include <fmt/format.h>

#include <algorithm>
#include <ostream>

#include <kernpick/rank.hpp>

#include "cli/commands.hpp"
#include "cli/jobs.hpp"
#include "cli/json.hpp"
#include "cli/progress.hpp"
#include "cli/text.hpp"

namespace kernpick::cli {

bool compare_command(const Request& request, std::ostream& out) {
  const std::vector<Job> jobs = jobs_of(request);
  std::vector<Problem> problems;
  problems.reserve(jobs.size());
  for (const Job& job : jobs) problems.push_back(job.problem);
  Options options = request.options;
  options.on_progress = [](const Progress& progress) {
    show_progress(fmt::format("{}: {}", progress.candidate, progress.problem));
  };
  const std::vector<DeviceRank> ranks = weighted_by_counts(rank_devices(problems, options), jobs);
  clear_progress();
  out << (request.json ? to_json(jobs, ranks) : comparison_text(jobs, ranks));
  return std::ranges::all_of(ranks, &std::string::empty, &DeviceRank::error);
}

}  // namespace kernpick::cli
