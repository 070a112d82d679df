#include "search/tester.hpp"

#include <cmath>
#include <exception>

namespace kernpick::detail {

void Tester::open(Index slice, std::optional<Seconds> longest_wait) {
  std::unique_ptr<Trial> trial = runner_.open_trial(task_, slice);
  first_check_.slice = slice;
  if (const Index quick = quick_slice(task_); longest_wait && quick < task_.length()) {
    trial->compute_expected({.seed = 0, .slice = quick});  // compiles the reference
    first_check_.slice = quick;
    const Seconds one_slice = time_of([&] { trial->compute_expected(first_check_); });
    if (one_slice * task_.length() / quick <= *longest_wait) first_check_.slice = slice;
  }
  // Now, so that no candidate is blamed for a fault of the reference or of the device.
  trial->compute_expected(first_check_);
  trial->require_running();
  trial_ = std::move(trial);
}

bool Tester::prepare(Entry& entry) {
  return attempt(entry, [&] {
    entry.build_time +=
        time_of([&] { watched(entry, [&] { runner_.build(task_, entry.candidate); }); });
    runner_.reserve_scratch(entry.candidate);
  });
}

// Drivers finish compiling at the first launch, so that one counts as building.
bool Tester::time_slice(Entry& entry, Index slice) {
  return attempt(entry, [&] {
    stage_unchecked(entry, slice);
    const auto run = [&] { trial_->run(entry.candidate, 1); };
    entry.build_time += time_of([&] { watched(entry, run); });
    entry.slice_time = time_of(run);
  });
}

bool Tester::check(Entry& entry) {
  return attempt(entry, [&] {
    stage(entry, first_check_);
    entry.build_time += time_of([&] {
      watched(entry, [&] {
        if (entry.candidate.is_built_in()) runner_.build(task_, entry.candidate);
        trial_->run(entry.candidate, 1);
      });
    });
    entry.has_run = true;
    if (quarantine_ != nullptr) quarantine_->note_finished(entry.candidate.name);
    entry.state = Entry::State::right;
    judge(entry, first_check_);
  });
}

bool Tester::check_a_slice(Entry& entry) {
  try {
    open(thin_slice(task_));
  } catch (const Error& error) {
    if (error.code() != ErrorCode::out_of_memory) throw;
    return false;
  }
  return check(entry);
}

bool Tester::confirm(Entry& entry) {
  if (entry.is_confirmed) return true;
  entry.is_confirmed = std::ranges::all_of(later_checks(task_), [&](const Conditions& conditions) {
    return attempt(entry, [&] {
      run_once(entry, conditions);
      judge(entry, conditions);
    });
  });
  return entry.is_confirmed;
}

bool Tester::start_timing(Entry& entry, Seconds& one_call) {
  constexpr double longest_burst = 32;
  const bool ran = attempt(entry, [&] {
    if (checks_a_slice()) stage_unchecked(entry, 0);
    runner_.wait_until_quiet();
    one_call = time_of([&] { trial_->run(entry.candidate, 1); });
    entry.burst = static_cast<int>(
        one_call * longest_burst <= burst_time ? longest_burst : std::ceil(burst_time / one_call));
    if (entry.burst == 1) entry.samples.push_back(one_call);
  });
  return ran && (entry.burst == 1 || sample(entry));
}

bool Tester::resume_timing(Entry& entry) {
  return attempt(entry, [&] { stage_unchecked(entry, 0); });
}

bool Tester::sample(Entry& entry) {
  return attempt(entry, [&] {
    entry.samples.push_back(time_of([&] { trial_->run(entry.candidate, entry.burst); }) /
                            entry.burst);
  });
}

Seconds Tester::launch_time(int burst) {
  trial_->run_empty(1);  // it too is compiled at its first launch
  std::vector<Seconds> samples(3);
  for (Seconds& each : samples) each = time_of([&] { trial_->run_empty(burst); }) / burst;
  return median(samples);
}

bool Tester::attempt(Entry& entry, const std::function<void()>& work) {
  try {
    work();
  } catch (const std::exception& problem) {
    const auto* error = dynamic_cast<const Error*>(&problem);
    const bool is_lost = error != nullptr && error->code() == ErrorCode::device_lost;
    if (quarantine_ != nullptr) {
      quarantine_->clear_note();
      if (is_lost && Quarantine::may_ban(entry.candidate)) quarantine_->ban(entry.candidate.name);
    }
    if (is_lost) throw;
    entry.leave(Entry::State::failed, problem.what());
  }
  return !entry.is_out();
}

// For work that a candidate has not done before, and that might end the process.
void Tester::watched(const Entry& entry, const std::function<void()>& work) {
  if (quarantine_ == nullptr || !Quarantine::may_ban(entry.candidate)) return work();
  entry.has_run ? quarantine_->note_later_check(entry.candidate.name)
                : quarantine_->note_first_run(entry.candidate.name);
  work();
  quarantine_->clear_note();
}

void Tester::stage(const Entry& entry, const Conditions& conditions) {
  try {
    trial_->stage(entry.candidate, conditions);
  } catch (const Error& error) {
    ran_short_of_memory_ = ran_short_of_memory_ || error.code() == ErrorCode::out_of_memory;
    throw;
  }
}

void Tester::stage_unchecked(const Entry& entry, Index slice) {
  Conditions conditions = first_check;
  conditions.slice = slice;
  conditions.unchecked = true;
  stage(entry, conditions);
}

void Tester::run_once(const Entry& entry, const Conditions& conditions) {
  stage(entry, conditions);
  watched(entry, [&] { trial_->run(entry.candidate, 1); });
}

void Tester::judge(Entry& entry, const Conditions& conditions) {
  const std::optional<std::string> fault = trial_->inspect();
  if (!fault) return;
  entry.leave(Entry::State::rejected, diagnose(*fault, conditions, [&](const Conditions& simpler) {
                run_once(entry, simpler);
                return trial_->inspect();
              }));
}

Seconds Tester::time_of(const std::function<void()>& work) {
  const Seconds start = clock_();
  work();
  return clock_() - start;
}

}  // namespace kernpick::detail
