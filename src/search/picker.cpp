#include "search/picker.hpp"

#include <algorithm>

#include "search/candidates.hpp"

namespace kernpick::detail {
namespace {

// The report for a later layer than the one that made the pick. Their texts may differ in what the
// key leaves out.
Report for_later_layer(Report report, const Task& task) {
  report.problem = task.text;
  if (report.from_cache) return report;
  report.from_cache = report.stored;
  if (!report.stored) add_note(report.note, "shares the pick of an earlier layer");
  return report;
}

// The winner; then those close behind it, since some candidates are listed only at some sizes.
std::vector<std::string> names_to_share(const Report& race) {
  constexpr double close_behind = 1.1;
  std::vector<CandidateReport> rows = race.candidates;
  std::ranges::stable_sort(rows, {}, &CandidateReport::time);
  std::vector<std::string> names{race.selected};
  for (const CandidateReport& row : rows) {
    if (row.outcome == Outcome::timed && row.name != race.selected &&
        row.time <= close_behind * race.time())
      names.push_back(row.name);
  }
  return names;
}

}  // namespace

std::optional<Selection> Picker::reuse(const Task& task, bool may_be_shared,
                                       const std::function<void(const std::string&)>& log) {
  for (const Pick& pick : table_.picks_for(task.key)) {
    if (pick.report.basis == Basis::shared && !may_be_shared) continue;
    const auto candidate = find_candidate(task, settings_.target, pick.report.selected);
    if (!candidate || !candidate->is_usable()) continue;
    try {
      runner_.build(task, *candidate);
      if (pick.report.basis != Basis::best_guess) runner_.save_programs(task, *candidate);
      runner_.reserve_scratch(*candidate);
    } catch (const Error& error) {
      if (error.code() == ErrorCode::device_lost) throw;
      if (log) log(fmt::format("warning: the stored pick is raced again: {}\n", error.what()));
      continue;
    }
    use(task, *candidate, pick);
    return Selection{*candidate, for_later_layer(pick.report, task)};
  }
  return std::nullopt;
}

std::optional<Selection> Picker::share(const Task& task) {
  const Target& target = settings_.target;
  std::vector<Candidate> listed = list_unplanned(task, target, Search::thorough);
  const std::vector<std::string> families = usable_families(listed);
  keep_those_of(settings_.search, listed);
  if (const Candidate* sole = sole_candidate(listed)) {
    const Candidate candidate = admitted(*sole, task, target);
    if (const auto plan = try_plan(task, candidate, target); plan && checked_.cover(*plan))
      return take_only_candidate(task, candidate);
  }
  for (const Pick& near : near_races(table_.races_of(task.key.layer), task.key.sizes, families)) {
    for (const std::string& name : names_to_share(near.report)) {
      const auto found = std::ranges::find(listed, name, &Candidate::name);
      const auto candidate = found != listed.end() ? admitted(*found, task, target)
                                                   : find_candidate(task, target, name);
      if (candidate && candidate->is_usable()) return take_near_pick(task, *candidate, near);
    }
  }
  return std::nullopt;
}

// What goes wrong in these two is left for a race to find again, and to report.
std::optional<Selection> Picker::take_only_candidate(const Task& task, const Candidate& candidate) {
  Entry entry{candidate};
  if (!Tester{task, runner_, settings_.clock, nullptr}.prepare(entry)) return std::nullopt;
  Pick pick =
      shared_pick(task, entry, "the only candidate, whose kernels were checked on another problem");
  keep(task, candidate, pick, "");
  return Selection{candidate, pick.report};
}

std::optional<Selection> Picker::take_near_pick(const Task& task, const Candidate& candidate,
                                                const Pick& near) {
  Entry entry{candidate};
  {
    const std::unique_ptr<Quarantine> quarantine = quarantine_for(task);
    if (quarantine && quarantine->bans(candidate.name)) return std::nullopt;
    Tester tester{task, runner_, settings_.clock, quarantine.get()};
    if (!tester.prepare(entry) || !tester.check_a_slice(entry)) return std::nullopt;
  }
  Pick pick = shared_pick(
      task, entry,
      fmt::format("shares the pick of {}, and was checked on a slice", near.report.problem));
  pick.banned = near.banned;
  keep(task, candidate, pick, near.report.stored ? "" : "the pick that it shares is not");
  return Selection{candidate, pick.report};
}

Pick Picker::shared_pick(const Task& task, const Entry& entry, std::string note) const {
  Report report = blank_report(task, settings_.target, {});
  report.candidates = {entry.row()};
  report.selected = entry.candidate.name;
  report.basis = Basis::shared;
  report.note = std::move(note);
  return pick_of(task, std::move(report), {});
}

std::vector<Candidate> Picker::candidates_to_race(const Task& task, std::string& note) {
  if (const auto other = settings_.search == Search::standard
                             ? at_nearest_batch(table_.races_of(task.key.layer), task)
                             : std::nullopt) {
    if (auto few = shortlist(task, settings_.target, other->report); !few.empty()) {
      note = fmt::format("raced the leaders of {}, and the families not timed there",
                         other->report.problem);
      return few;
    }
  }
  return list_candidates(task, settings_.target, settings_.search);
}

void Picker::remember(const Task& task, Race& race, const std::string& note, Report& report) {
  const bool is_guess = report.basis == Basis::best_guess;
  if (is_guess && settings_.search != Search::none) return;  // there may be room to race next time
  const std::optional<Report> built_in = race.built_in_report();
  if (!built_in) return;
  Pick pick = pick_of(task, *built_in, race.banned());
  add_note(pick.report.note, note);
  if (is_guess) return table_.use(pick);

  pick.families = usable_families(list_unplanned(task, settings_.target, Search::thorough));
  const Candidate winner = find_candidate(task, settings_.target, pick.report.selected).value();
  add_note(report.note, keep(task, winner, pick, race.doubt()));
  report.stored = pick.report.stored && report.selected == pick.report.selected;
}

std::unique_ptr<Quarantine> Picker::quarantine_for(const Task& task) const {
  if (store_ == nullptr) return nullptr;
  return std::make_unique<Quarantine>(*store_, settings_.subject_of(task.key.layer),
                                      settings_.kernels, task.text);
}

Pick Picker::pick_of(const Task& task, Report report, std::vector<std::string> banned) const {
  return {settings_.subject_of(task.key.layer),
          settings_.kernels,
          settings_.scope(),
          std::move(report),
          std::move(banned),
          task.key.sizes};
}

// Returns what it adds to the pick's note. A doubtful pick is used and exported all the same, so
// that all who have it run the same kernels.
std::string Picker::keep(const Task& task, const Candidate& candidate, Pick& pick,
                         const std::string& doubt) {
  std::string clause;
  if (store_ != nullptr && !doubt.empty()) {
    clause = "the pick is not stored, since " + doubt;
  } else if (store_ != nullptr) {
    const std::optional<std::string> obstacle = save_pick(*store_, pick);
    pick.report.stored = !obstacle;
    if (obstacle) clause = "the pick is not stored: " + *obstacle;
  }
  if (pick.report.stored) runner_.save_programs(task, candidate);
  add_note(pick.report.note, clause);
  use(task, candidate, pick);
  return clause;
}

void Picker::use(const Task& task, const Candidate& candidate, const Pick& pick) {
  table_.use(pick);
  if (pick.report.basis != Basis::best_guess && pick.report.basis != Basis::shared)
    checked_.add(plan_call(task, candidate, settings_.target, {task.batch}));
}

}  // namespace kernpick::detail
