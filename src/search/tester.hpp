#pragma once

#include <functional>
#include <memory>

#include "search/check.hpp"
#include "search/entry.hpp"
#include "search/quarantine.hpp"
#include "search/runner.hpp"
#include "search/settings.hpp"

namespace kernpick::detail {

// Checks and times one candidate at a time, and writes what it finds in the candidate's entry. The
// functions that return a bool say whether the candidate is still in the race. Only a lost device
// makes them throw.
class Tester {
 public:
  // A burst is long enough to dwarf the wait at its end.
  static constexpr Seconds burst_time = std::chrono::milliseconds{2};

  Tester(const Task& task, Runner& runner, const Clock& clock, Quarantine* quarantine)
      : task_(task), runner_(runner), clock_(clock), quarantine_(quarantine) {}

  // Makes the buffers, with room for `slice` (as in Conditions). `longest_wait` is how long the
  // reference may take; past that, the first check takes only a slice. Throws if there is no room.
  void open(Index slice, std::optional<Seconds> longest_wait = {});
  [[nodiscard]] bool is_open() const { return trial_ != nullptr; }
  [[nodiscard]] bool checks_a_slice() const { return first_check_.slice > 0; }
  [[nodiscard]] bool ran_short_of_memory() const { return ran_short_of_memory_; }

  // Builds it and reserves its scratch, and runs nothing.
  bool prepare(Entry& entry);
  bool time_slice(Entry& entry, Index slice);
  bool check(Entry& entry);
  // Opens a trial for a thin slice, and checks on that. It fails if there is no room.
  bool check_a_slice(Entry& entry);
  bool confirm(Entry& entry);

  // Follows check(). Chooses the length of its bursts, and takes the first sample. Sets `one_call`
  // to the time of a single call.
  bool start_timing(Entry& entry, Seconds& one_call);
  // Needed before sample(), if a candidate has been checked since the entry's timing began.
  bool resume_timing(Entry& entry);
  bool sample(Entry& entry);

  // Of one call of an empty kernel, in such a burst.
  Seconds launch_time(int burst);
  void require_running() { trial_->require_running(); }

 private:
  bool attempt(Entry& entry, const std::function<void()>& work);
  void watched(const Entry& entry, const std::function<void()>& work);
  void stage(const Entry& entry, const Conditions& conditions);
  void stage_unchecked(const Entry& entry, Index slice);
  void judge(Entry& entry, const Conditions& conditions);
  void run_once(const Entry& entry, const Conditions& conditions);
  Seconds time_of(const std::function<void()>& work);

  const Task& task_;
  Runner& runner_;
  const Clock& clock_;
  Quarantine* quarantine_;
  std::unique_ptr<Trial> trial_;
  Conditions first_check_ = first_check;
  bool ran_short_of_memory_ = false;
};

}  // namespace kernpick::detail
