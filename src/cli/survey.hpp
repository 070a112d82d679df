// `kernpick report`: verifies every family and times the suites. Child processes do the work, a
// shift at a time, so that a candidate that crashes or hangs the driver costs only its family.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "cli/results.hpp"

namespace kernpick::cli {

// What one child is to do. It begins no problem after `time`, except its first.
struct Shift {
  bool is_timed = false;  // else it verifies
  std::vector<std::string> problems{};
  std::vector<std::string> disabled_families{};
  Seconds time{};
};

// What it got done, in the order of its problems.
struct ShiftResult {
  std::optional<MeasuredDevice> device{};
  std::vector<Result> results{};
  std::string candidate{};  // that it was trying at its end, if any
  std::string crash{};      // how it ended, if not in good order
};

struct Crash {
  std::string problem{};
  std::string candidate{};  // empty if none had begun
  std::string how{};
};

struct Survey {
  MeasuredDevice device{};
  std::vector<Result> verified{}, timed{};
  std::vector<Crash> crashes{};
  std::vector<std::string> disabled_families{};  // by the user, or after a crash
  std::size_t left_unverified = 0, left_untimed = 0;
  Seconds total_time{};
};

struct SurveyPlan {
  std::vector<Job> always_verified{};  // whatever the budget
  std::vector<Job> to_verify{};
  std::function<std::vector<Job>(const MeasuredDevice&)> to_time{};
  std::vector<std::string> disabled_families{};
  Seconds budget{};
  std::function<ShiftResult(const Shift&)> run_shift{};
  std::function<Seconds()> clock{};
  std::function<void(const Survey&)> on_news{};  // after each shift
};

// Throws if no child can even describe the device.
[[nodiscard]] Survey survey(const SurveyPlan& plan);

// How a family fared over the verified problems.
struct FamilyRecord {
  std::string name{};
  std::size_t right = 0, wrong = 0, failed = 0, crashed = 0;
  std::string declined{};  // one of its reasons
};

[[nodiscard]] std::vector<FamilyRecord> families_of(const Survey& survey);

// A sentence for each crash, each candidate that was wrong or failed, and each problem that did.
[[nodiscard]] std::vector<std::string> faults_of(const Survey& survey);

// Each job in float32, and with channels last in bfloat16 and in float16, as far as its operation
// has those. The types take turns, so that a survey that runs out of time has some of each.
[[nodiscard]] std::vector<Job> in_each_type(const std::vector<Job>& jobs);

// A few problems among which every family has a candidate, if the device allows it.
[[nodiscard]] std::vector<Job> jobs_for_every_family();

// The suites, with each batch halved until a call at this rate is short.
[[nodiscard]] std::vector<Job> suites_for(double flops_per_second);

}  // namespace kernpick::cli
