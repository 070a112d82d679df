#include "search/tuner.hpp"

#include "search/candidates.hpp"

namespace kernpick::detail {
namespace {

// The time that the task's memory traffic alone takes, if its tensors are beyond any cache. The
// bandwidth was measured on as many bytes, so a cache helps the task no more than it helped there.
std::optional<Seconds> time_at_the_limit(const Task& task, const Settings& settings) {
  constexpr double beyond_caches = 768 << 20;
  const double bytes = task.least_bytes();
  if (bytes < beyond_caches || !settings.known_limits) return std::nullopt;
  const std::optional<Limits> limits = settings.known_limits();
  if (!limits || limits->busy) return std::nullopt;
  return Seconds{bytes / limits->memory_bytes_per_second};
}

}  // namespace

// One race for a pick, from its list of candidates to the stored result.
class Tuner::Tuning {
 public:
  // If a pick is `known`, the user's candidates race only against that.
  Tuning(Tuner& tuner, Task task, const std::vector<Candidate>& own, std::optional<Selection> known)
      : tuner_(tuner),
        task_(std::move(task)),
        known_(std::move(known)),
        note_(known_ ? "raced only the stored pick" : ""),
        quarantine_(tuner.picker_.quarantine_for(task_)) {
    const Settings& settings = tuner.settings_;
    std::vector<Candidate> candidates =
        known_ ? std::vector{known_->candidate} : tuner.picker_.candidates_to_race(task_, note_);
    const bool is_guess = settings.search == Search::none;
    builds_ = tuner.start_builds(task_, is_guess ? first_usable(candidates) : candidates);
    candidates.insert(candidates.begin(), own.begin(), own.end());

    Rules rules = tuner.rules_for(is_guess ? Goal::guess : Goal::pick);
    rules.zero_time = settings.zero_time;
    rules.time_at_the_limit = time_at_the_limit(task_, settings);
    if (settings.budget) rules.budget = *settings.budget - tuner.search_time();
    rules.quarantine = quarantine_.get();
    race_.emplace(task_, settings, tuner.runner_, candidates, rules);
  }

  // Gives the winner once there is one.
  std::optional<Selection> step() {
    const Seconds start = tuner_.settings_.clock();
    std::optional<Selection> winner = race_->step() ? std::nullopt : std::optional{conclude()};
    spent_ += tuner_.count_time_since(start);
    if (!winner) return std::nullopt;
    winner->report.search_time = spent_;
    tuner_.announce(winner->report);
    tuner_.runner_.reserve_scratch(winner->candidate);
    return winner;
  }

 private:
  Selection conclude() {
    Selection winner{race_->winner(), race_->report()};
    add_note(winner.report.note, note_);
    if (!known_) tuner_.picker_.remember(task_, *race_, note_, winner.report);
    if (known_ && winner.report.selected == known_->report.selected)
      winner.report.stored = known_->report.stored;
    race_.reset();  // the trial's buffers go before the scratch is reserved
    return winner;
  }

  Tuner& tuner_;
  Task task_;
  std::optional<Selection> known_;
  std::string note_;
  std::unique_ptr<Quarantine> quarantine_;
  std::shared_ptr<Builds> builds_;
  std::optional<Race> race_;
  Seconds spent_{};
};

std::optional<Selection> Tuner::reuse_known_pick(const Task& task, const Wishes& wishes) {
  return picker_.reuse(task, may_share(wishes), {});
}

std::optional<Selection> Tuner::select(const Task& task, const Wishes& wishes) {
  const Turn turn = take_turn();
  std::optional<Selection> known = without_a_race(task, wishes);
  if (known && (wishes.own.empty() || settings_.search == Search::none)) return known;
  // A user's candidate is gone with its layer, which a search in the background may outlive.
  if (settings_.searches_in_background() && !wishes.is_final && wishes.own.empty())
    return provisional(task);

  Tuning tuning{*this, task, wishes.own, std::move(known)};
  do {
    if (std::optional<Selection> winner = tuning.step()) return winner;
  } while (!wishes.go_on || wishes.go_on());
  return std::nullopt;
}

Selection Tuner::select_by_name(const Task& task, const std::string& name) {
  const Candidate candidate = candidate_named(task, settings_.target, name);
  runner_.build(task, candidate);
  runner_.reserve_scratch(candidate);
  Report report = blank_report(task, settings_.target, {candidate});
  report.selected = report.candidates[0].name = name;
  report.basis = Basis::fixed;
  return {candidate, report};
}

Report Tuner::examine(const Task& task, Goal goal) {
  const Turn turn = take_turn();
  const Seconds start = settings_.clock();
  const std::vector<Candidate> candidates =
      list_candidates(task, settings_.target, settings_.search);
  const std::shared_ptr<Builds> builds = start_builds(task, candidates);
  Race race{task, settings_, runner_, candidates, rules_for(goal)};
  race.run_to_the_end();
  Report report = race.report();
  report.search_time = count_time_since(start);
  announce(report);
  return report;
}

bool Tuner::may_share(const Wishes& wishes) const {
  return !settings_.search_every_size && !wishes.is_exact && wishes.own.empty();
}

std::optional<Selection> Tuner::without_a_race(const Task& task, const Wishes& wishes) {
  // What is shared depends on the order of the layers, and a run with no search must repeat.
  if (may_share(wishes) && settings_.search != Search::none &&
      picks().picks_for(task.key).empty()) {
    const Seconds start = settings_.clock();
    if (auto shared = picker_.share(task)) {
      shared->report.search_time = count_time_since(start);
      return shared;
    }
  }
  picks().refresh(task.key.layer);
  return picker_.reuse(task, may_share(wishes), settings_.log);
}

Selection Tuner::provisional(const Task& task) {
  std::shared_ptr<Pending> pending = background_.find(task.text);
  if (!pending) pending = start_in_background(task);
  background_.postpone_turn();
  Selection selection = pending->provisional;
  selection.pending = pending;
  return selection;
}

std::shared_ptr<Pending> Tuner::start_in_background(const Task& task) {
  const Seconds start = settings_.clock();
  const std::vector<Candidate> candidates = lookahead_.quickest_to_build(task);
  const std::shared_ptr<Builds> builds = start_builds(task, first_usable(candidates));
  const std::unique_ptr<Quarantine> quarantine = picker_.quarantine_for(task);
  Race guess{task,
             settings_,
             runner_,
             candidates,
             {.goal = Goal::provisional, .quarantine = quarantine.get()}};
  guess.run_to_the_end();

  auto pending = std::make_shared<Pending>();
  pending->provisional = {guess.winner(), guess.report()};
  Report& report = pending->provisional.report;
  report.search_time = count_time_since(start);
  pending->builds = runner_.build_ahead(
      task, list_candidates(task, settings_.target, settings_.search), cost_of_a_call(report));
  pending->step = [this, task, tuning = std::shared_ptr<Tuning>{}]() mutable {
    if (!tuning) {
      // Other sizes may have been raced while it waited.
      if (auto known = without_a_race(task, {})) return known;
      tuning = std::make_shared<Tuning>(*this, task, std::vector<Candidate>{}, std::nullopt);
    }
    return tuning->step();
  };
  background_.add(pending);
  return pending;
}

std::shared_ptr<Builds> Tuner::start_builds(const Task& task,
                                            const std::vector<Candidate>& candidates) {
  std::shared_ptr<Builds> builds = runner_.build_ahead(task, candidates, Builds::needed_now);
  lookahead_.start_builds();
  return builds;
}

Rules Tuner::rules_for(Goal goal) {
  return {.goal = goal, .on_try = [this](const Progress& progress) {
            ++candidates_tried_;
            if (settings_.on_progress) settings_.on_progress(progress);
          }};
}

Seconds Tuner::count_time_since(Seconds start) {
  const Seconds spent = settings_.clock() - start;
  search_seconds_ += spent.count();
  return spent;
}

void Tuner::announce(const Report& report) const {
  const std::size_t count = report.candidates.size();
  if (settings_.on_progress) settings_.on_progress({report.problem, report.selected, count, count});
}

}  // namespace kernpick::detail
