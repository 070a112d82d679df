#include "search/lookahead.hpp"

#include <algorithm>
#include <map>

#include "search/candidates.hpp"

namespace kernpick::detail {

std::shared_ptr<Expected> Lookahead::expect(const Task& task) {
  if (settings_.build_jobs == 0) return nullptr;
  auto expected = std::make_shared<Expected>(Expected{task});
  const std::scoped_lock lock{mutex_};
  if (not_started_.size() == not_started_.capacity())
    std::erase_if(not_started_, [](const auto& each) { return each.expired(); });
  not_started_.push_back(expected);
  return expected;
}

void Lookahead::start_builds() {
  std::unique_lock lock{mutex_};
  const std::vector<std::weak_ptr<Expected>> fresh = std::exchange(not_started_, {});
  lock.unlock();
  for (const auto& each : fresh) {
    const std::shared_ptr<Expected> expected = each.lock();
    if (!expected || !picks_.picks_for(expected->task.key).empty()) continue;
    try {
      expected->builds =
          runner_.build_ahead(expected->task, needed_first(expected->task), Builds::needed_soon);
    } catch (const Error&) {
      continue;  // it is for that layer's own call to report
    }
  }
}

std::vector<Candidate> Lookahead::needed_first(const Task& task) {
  if (settings_.searches_in_background()) return first_usable(quickest_to_build(task));
  const std::vector<Candidate> all = list_candidates(task, settings_.target, settings_.search);
  return settings_.search == Search::none ? first_usable(all) : all;
}

std::vector<Candidate> Lookahead::quickest_to_build(const Task& task) {
  std::vector<Candidate> candidates = list_candidates(task, settings_.target, Search::standard);
  std::map<std::string, std::size_t> costs;  // by candidate
  for (const Candidate& candidate : candidates)
    costs[candidate.name] = programs_lacking(task, candidate);
  std::ranges::stable_sort(candidates, {}, [&](const Candidate& each) { return costs[each.name]; });
  if (costs[candidates.front().name] > 0) {
    if (auto built = variation_that_is_built(task, candidates))
      candidates.insert(candidates.begin(), *built);
  }
  if (const auto plan = try_plan(task, candidates.front(), settings_.target);
      plan && !candidates.front().is_reference()) {
    const std::scoped_lock lock{mutex_};
    for (const Program& program : plan->programs()) of_guesses_.insert(program);
  }
  return candidates;
}

std::size_t Lookahead::programs_lacking(const Task& task, const Candidate& candidate) {
  const auto plan =
      candidate.is_reference() ? std::nullopt : try_plan(task, candidate, settings_.target);
  if (!plan || plan->uses_blas()) return SIZE_MAX;  // CLBlast builds its own programs, slowly
  const std::scoped_lock lock{mutex_};
  return std::ranges::count_if(plan->programs(),
                               [&](const Program& each) { return !of_guesses_.contains(each); });
}

// Only of a family that has a standard candidate, since another may be far too slow.
std::optional<Candidate> Lookahead::variation_that_is_built(
    const Task& task, const std::vector<Candidate>& standard) {
  for (const Candidate& each : list_unplanned(task, settings_.target, Search::thorough)) {
    const auto is_of_its_family = [&](const Candidate& other) {
      return other.is_usable() && other.identity.family == each.identity.family;
    };
    if (each.standard || std::ranges::none_of(standard, is_of_its_family) ||
        programs_lacking(task, each) > 0)
      continue;
    if (Candidate found = admitted(each, task, settings_.target); found.is_usable()) return found;
  }
  return std::nullopt;
}

std::vector<Candidate> first_usable(const std::vector<Candidate>& candidates) {
  const auto first = std::ranges::find_if(candidates, &Candidate::is_usable);
  if (first == candidates.end()) return {};
  return {*first};
}

}  // namespace kernpick::detail
