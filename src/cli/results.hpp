// What the commands find, for text.hpp, json.hpp and html.hpp to show.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <kernpick/context.hpp>
#include <kernpick/device.hpp>
#include <kernpick/rank.hpp>
#include <kernpick/report.hpp>

#include "cli/jobs.hpp"

namespace kernpick::cli {

struct MeasuredDevice {
  DeviceInfo info{};
  std::optional<Limits> limits{};
  std::string error{};  // why they could not be measured
};

struct Result {
  std::string name{};
  Report report{};
  std::string error{};     // why the problem counts as failed
  std::int64_t count = 1;  // this and the next are its Job's
  std::string network{};
};

// The calls that one file of problems with counts lists.
struct Step {
  std::string file{};
  std::int64_t calls = 0;
  Seconds time{};           // the sum of count x time
  std::size_t untimed = 0;  // problems that the sum lacks
};

struct Import {
  std::size_t picks = 0;
  std::size_t usable = 0;  // on this machine
};

// One `tune`, `bench` or `verify`.
struct Run {
  MeasuredDevice device{};
  Precision precision = Precision::float32;
  std::vector<Result> results{};
  Seconds total_time{};  // from making the context to the end of the last problem
  Statistics statistics{};
  std::vector<Step> steps{};  // none in `verify`, which times nothing
};

// Does the work on a job. What it throws, or else what `fault` finds, is the result's error.
[[nodiscard]] Result attempt(Report (*work)(const Context&, const Problem&),
                             std::string (*fault)(const Report&), const Context& context,
                             const Job& job);

[[nodiscard]] std::vector<Step> steps_of(const std::vector<Result>& results);

// Counts each job in the totals as often as it is called, and ranks the devices by those.
[[nodiscard]] std::vector<DeviceRank> weighted_by_counts(std::vector<DeviceRank> ranks,
                                                         const std::vector<Job>& jobs);

// Why a report of `tune` or `bench` counts as failed; empty if it does not.
[[nodiscard]] std::string selection_fault(const Report& report);

// The same for `verify`, where every candidate that ran must be right.
[[nodiscard]] std::string verification_fault(const Report& report);

}  // namespace kernpick::cli
