#include "search/race.hpp"

#include <algorithm>

#include "search/candidates.hpp"

namespace kernpick::detail {
namespace {

using State = Entry::State;

constexpr std::size_t first_samples = 3;
constexpr double far_behind = 1.5;  // times the leader's time
constexpr double close_behind = 1.2;
constexpr std::size_t most_finalists = 3;
constexpr int final_rounds = 4;
constexpr int rounds_to_time_all = 12;

std::string why_not_tried(Basis basis) {
  switch (basis) {
    case Basis::zero_time:
      return "an earlier candidate has zero time";
    case Basis::budget:
      return "the time budget ran out";
    case Basis::best_guess:
      return "there was no search";
    case Basis::provisional:
      return "the search is pending";
    default:
      return "used only when no other candidate is right";
  }
}

}  // namespace

void add_note(std::string& note, const std::string& clause) {
  note += note.empty() || clause.empty() ? clause : "; " + clause;
}

Race::Race(const Task& task, const Settings& settings, Runner& runner,
           const std::vector<Candidate>& candidates, Rules rules)
    : task_(task),
      settings_(settings),
      rules_(std::move(rules)),
      tester_(task, runner, settings.clock, rules_.quarantine),
      start_(settings.clock()) {
  enter(entries_.end(), candidates);
}

bool Race::step() {
  if (rules_.budget) start_ += settings_.clock() - paused_at_;
  if (!std::exchange(has_begun_, true)) {
    open();
  } else if (Entry* next = next_to_try()) {
    try_next(*next);
  } else if (!finalists_) {
    choose_finalists();
  } else if (rounds_left_ > 0 && !is_out_of_budget()) {
    sample_finalists();
  } else {
    conclude();
  }
  if (!is_over_) enter_stand_ins();
  if (rules_.budget) paused_at_ = settings_.clock();
  return !is_over_;
}

void Race::run_to_the_end() {
  while (step()) {
  }
}

void Race::enter(Entries::iterator before, const std::vector<Candidate>& candidates) {
  for (const Candidate& candidate : candidates) {
    const auto is_it = [&](const Entry& entry) { return entry.candidate.name == candidate.name; };
    if (std::ranges::any_of(entries_, is_it)) continue;
    Entry& entry = *entries_.insert(before, {candidate});
    if (rules_.quarantine != nullptr && candidate.is_usable() && Quarantine::may_ban(candidate) &&
        rules_.quarantine->bans(candidate.name)) {
      entry.leave(State::declined, Quarantine::reason);
      banned_.push_back(candidate.name);
    }
    finalists_.reset();
  }
}

void Race::enter_stand_ins() {
  for (auto entry = entries_.begin(); entry != entries_.end(); ++entry) {
    const Candidate& candidate = entry->candidate;
    const bool is_lost = entry->is_out() || std::ranges::count(banned_, candidate.name) > 0;
    if (!is_lost || !candidate.is_built_in() || std::ranges::count(replaced_, candidate.name) > 0)
      continue;
    replaced_.push_back(candidate.name);
    enter(std::next(entry), stand_ins_for(candidate, task_, settings_.target));
  }
}

void Race::open() {
  if (is_guess()) return open_for_guess();
  try {
    // The other half of the budget is for the candidates.
    tester_.open(0, rules_.budget ? std::optional{*rules_.budget / 2} : std::nullopt);
    if (tester_.checks_a_slice()) note_ = "checked on slices only, to keep within the budget";
  } catch (const Error& error) {
    if (error.code() != ErrorCode::out_of_memory || rules_.goal != Goal::pick) throw;
    note_ = fmt::format("the trial buffers do not fit: {}", error.what());
    rules_.goal = Goal::guess;
    open_for_guess();
  }
}

void Race::open_for_guess() {
  for (Entry& entry : entries_) {
    if (!entry.candidate.is_built_in())
      entry.leave(State::passed_over, why_not_tried(Basis::best_guess));
  }
  try {
    if (has_quick_slice(task_)) tester_.open(quick_slice(task_));
  } catch (const Error& error) {
    if (error.code() != ErrorCode::out_of_memory) throw;
  }
  if (!tester_.is_open()) add_note(note_, "the pick is unchecked, since even a slice is too large");
}

// In the order of the list; then those that were deferred, the quickest first.
Entry* Race::next_to_try() {
  Entry* deferred = nullptr;
  for (Entry& entry : entries_) {
    if (entry.state == State::waiting && !entry.candidate.is_reference()) return &entry;
    if (entry.state == State::deferred &&
        (deferred == nullptr || entry.slice_time < deferred->slice_time))
      deferred = &entry;
  }
  return deferred;
}

std::vector<Entry*> Race::by_time() {
  std::vector<Entry*> timed;
  for (Entry& entry : entries_) {
    if (entry.is_timed()) timed.push_back(&entry);
  }
  std::ranges::stable_sort(timed, {}, &Entry::time);
  return timed;
}

Entry* Race::confirmed_fastest(bool built_in) {
  for (Entry* entry : by_time()) {
    if ((!built_in || entry->candidate.is_built_in()) && tester_.confirm(*entry)) return entry;
  }
  return nullptr;
}

bool Race::is_out_of_budget() const {
  return rules_.budget && settings_.clock() - start_ >= *rules_.budget;
}

void Race::try_next(Entry& entry) {
  if (is_guess()) return try_guess(entry);
  if (const Entry* leader = is_out_of_budget() ? confirmed_fastest() : nullptr)
    return select(*leader, Basis::budget);
  if (entry.state == State::deferred) return try_deferred(entry);

  announce(entry);
  if (rules_.goal == Goal::check_all) {
    if (tester_.check(entry)) tester_.confirm(entry);
  } else if (looks_long(entry)) {
    entry.state = State::deferred;
  } else if (!entry.is_out() && check_and_time(entry) && has_zero_time(entry) &&
             tester_.confirm(entry)) {
    if (rules_.time_at_the_limit)
      add_note(note_, "the pick is as fast as the memory's bandwidth allows");
    select(entry, Basis::zero_time);
  }
}

void Race::try_guess(Entry& entry) {
  if (tester_.prepare(entry) && (!tester_.is_open() || tester_.check(entry)))
    select(entry, rules_.goal == Goal::guess ? Basis::best_guess : Basis::provisional);
}

// It runs whole only if it might win.
void Race::try_deferred(Entry& entry) {
  const Entry* leader = confirmed_fastest();
  const double behind = leader != nullptr ? entry.slice_time / leader->slice_time : 0;
  if (behind <= far_behind) return void(check_and_time(entry));
  entry.leave(State::passed_over,
              fmt::format("a slice of it took {:.1f} times as long as one of {}", behind,
                          leader->candidate.name));
}

// Whether a whole call might set off a GPU's watchdog. A slice fills the device less well than the
// whole, so the estimate errs on the long side.
bool Race::looks_long(Entry& entry) {
  // Well short of the 640 ms after which Intel's driver resets the device.
  constexpr Seconds long_call = std::chrono::milliseconds{100};
  // The poorest candidate on a small GPU does this much in less time than that.
  constexpr double harmless_flops = 2e8;
  const Index length = task_.length();
  if (settings_.target.device.is_cpu || task_.flops < harmless_flops || length < 2) return false;
  const Index slice = ceil_div(length, 16);
  return tester_.time_slice(entry, slice) && entry.slice_time * length / slice > long_call;
}

bool Race::check_and_time(Entry& entry) {
  const std::vector<Entry*> leaders = by_time();
  Seconds one_call{};
  if (!tester_.check(entry) || !tester_.start_timing(entry, one_call)) return false;
  // One slow sample may be the machine's fault, unless the single call agrees. That of a short
  // kernel is mostly the wait for it, so there a second sample must agree.
  const auto is_far_behind = [&] {
    return !leaders.empty() &&
           std::min(one_call, std::ranges::min(entry.samples)) > far_behind * leaders[0]->time();
  };
  if (is_far_behind() && entry.burst > 1 && !tester_.sample(entry)) return false;
  if (is_far_behind()) return true;
  while (entry.samples.size() < first_samples && !is_out_of_budget()) {
    if (!tester_.sample(entry)) return false;
  }
  return true;
}

bool Race::has_zero_time(const Entry& entry) {
  if (!rules_.zero_time || by_time().front() != &entry) return false;
  const Seconds least =
      rules_.time_at_the_limit ? *rules_.time_at_the_limit : tester_.launch_time(entry.burst);
  return entry.time() <= least + *rules_.zero_time;
}

void Race::choose_finalists() {
  std::vector<Entry*>& finalists = finalists_.emplace(by_time());
  if (rules_.goal != Goal::time_all && !finalists.empty()) {
    // By its best sample, since a hiccup can spoil two of three.
    const Seconds cutoff = close_behind * finalists[0]->time();
    std::erase_if(finalists,
                  [&](const Entry* entry) { return std::ranges::min(entry->samples) > cutoff; });
    finalists.resize(std::min(finalists.size(), most_finalists));
    if (finalists.size() == 1 || is_out_of_budget()) finalists.clear();
  }
  std::erase_if(finalists, [&](Entry* entry) { return !tester_.resume_timing(*entry); });
  rounds_left_ = finalists.empty()               ? 0
                 : rules_.goal == Goal::time_all ? rounds_to_time_all
                                                 : final_rounds;
}

// In turn, so that drift hits them alike.
void Race::sample_finalists() {
  std::erase_if(*finalists_, [&](Entry* entry) { return !tester_.sample(*entry); });
  --rounds_left_;
}

void Race::conclude() {
  const Entry* leader = confirmed_fastest();
  enter_stand_ins();  // for any that the later checks have rejected
  if (next_to_try() != nullptr) return;
  if (leader != nullptr)
    return select(*leader, tester_.checks_a_slice() ? Basis::budget : Basis::fastest);

  const auto reference = std::ranges::find(entries_, State::waiting, &Entry::state);
  if (reference != entries_.end() && (is_guess() || rules_.goal == Goal::check_all))
    return try_next(*reference);
  if (reference != entries_.end()) {
    announce(*reference);
    if (check_and_time(*reference) && tester_.confirm(*reference))
      select(*reference, Basis::fallback);
    return;
  }
  is_over_ = true;
  if (rules_.goal == Goal::check_all) return;
  std::string reasons;
  for (const Entry& entry : entries_)
    reasons += fmt::format("\n  {}: {}", entry.candidate.name, entry.reason);
  fail(ErrorCode::no_candidate, "no candidate can be used{}", reasons);
}

void Race::announce(const Entry& entry) const {
  if (!rules_.on_try) return;
  const auto place = std::ranges::find(entries_, &entry, [](const Entry& each) { return &each; });
  const auto index = static_cast<std::size_t>(std::distance(entries_.begin(), place));
  rules_.on_try({task_.text, entry.candidate.name, index, entries_.size()});
}

void Race::select(const Entry& entry, Basis basis) {
  // Launches that are dropped take no time, and the last check may have come before them.
  if (tester_.is_open()) tester_.require_running();
  winner_ = &entry;
  basis_ = basis;
  is_over_ = true;
  for (Entry& other : entries_) {
    if (&other != winner_ && (other.state == State::waiting || other.state == State::deferred))
      other.leave(State::passed_over, why_not_tried(basis));
  }
}

Report Race::report() const {
  Report report = blank_report(task_, settings_.target, {});
  for (const Entry& entry : entries_) report.candidates.push_back(entry.row());
  if (winner_ != nullptr) report.selected = winner_->candidate.name;
  report.basis = basis_;
  report.note = note_;
  if (!banned_.empty())
    add_note(report.note, "raced again once the ban ends on " + listed(banned_));
  return report;
}

std::optional<Report> Race::built_in_report() {
  const Entry* winner = winner_->candidate.is_built_in() ? winner_ : confirmed_fastest(true);
  if (winner == nullptr) return std::nullopt;
  Report built_in = report();
  built_in.selected = winner->candidate.name;
  built_in.candidates.clear();
  for (const Entry& entry : entries_) {
    if (entry.candidate.is_built_in()) built_in.candidates.push_back(entry.row());
  }
  return built_in;
}

std::string Race::doubt() const {
  if (tester_.ran_short_of_memory()) return "memory ran short";
  if (basis_ == Basis::fallback && !banned_.empty()) return "the other candidates are banned";
  if (basis_ == Basis::fallback && std::ranges::count(entries_, State::failed, &Entry::state) > 0)
    return "the other candidates failed";
  return was_disturbed() ? "the device was busy" : "";
}

// A hiccup or two is what the median is for, and with one candidate there is no choice to spoil.
bool Race::was_disturbed() const {
  std::size_t all = 0, slow = 0;
  for (const Entry& entry : entries_) {
    if (entry.samples.size() < 2) continue;
    const Seconds best = std::ranges::min(entry.samples);
    all += entry.samples.size();
    slow += std::ranges::count_if(entry.samples, [&](Seconds sample) {
      return sample > 2 * best && (sample - best) * entry.burst > Tester::burst_time;
    });
  }
  return std::ranges::count_if(entries_, &Entry::is_timed) > 1 && slow > 2 && 3 * slow >= all;
}

}  // namespace kernpick::detail
