// What the commands find, for text.hpp, json.hpp and html.hpp to show.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include <kernpick/context.hpp>
#include <kernpick/device.hpp>
#include <kernpick/report.hpp>

namespace kernpick::cli {

struct MeasuredDevice {
  DeviceInfo info{};
  std::optional<Limits> limits{};
  std::string error{};  // why they could not be measured
};

struct Result {
  std::string name{};
  Report report{};
  std::string error{};  // why the problem counts as failed
};

// One `tune`, `bench` or `verify`.
struct Run {
  MeasuredDevice device{};
  Precision precision = Precision::float32;
  std::vector<Result> results{};
  Seconds total_time{};  // from making the context to the end of the last problem
  Statistics statistics{};
};

// Why a report of `tune` or `bench` counts as failed; empty if it does not.
[[nodiscard]] std::string selection_fault(const Report& report);

// The same for `verify`, where every candidate that ran must be right.
[[nodiscard]] std::string verification_fault(const Report& report);

}  // namespace kernpick::cli
