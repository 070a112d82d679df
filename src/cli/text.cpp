#include "cli/text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <sstream>
#include <utility>

namespace kernpick::cli {
namespace {

using detail::rounded;

std::string size(double bytes) {
  constexpr double kib = 1 << 10;
  constexpr double mib = 1 << 20;
  constexpr double gib = 1 << 30;
  if (bytes >= gib) return fmt::format("{:.1f} GiB", bytes / gib);
  if (bytes >= mib) return fmt::format("{:.1f} MiB", bytes / mib);
  return fmt::format("{:.0f} KiB", bytes / kib);
}

std::string label(const Result& result) { return result.name.empty() ? "" : result.name + ": "; }

std::string heading(const Result& result) { return title(result) + '\n'; }

std::string error_text(const std::string& error) {
  return error.empty() ? "" : "  FAILED: " + error + '\n';
}

std::string note_text(const Report& report) {
  return report.note.empty() ? "" : "  note: " + report.note + '\n';
}

std::string device_of(const StoredPick& pick) {
  if (pick.compute_units == 0)
    return fmt::format("{} (driver {})", pick.report.device, pick.driver);
  return fmt::format(
      "{} with {}",
      device_line({.name = pick.report.device, .platform = pick.platform, .driver = pick.driver}),
      counted(pick.compute_units, "compute unit"));
}

}  // namespace

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string giga(double rate, std::string_view unit) {
  return fmt::format("{} G{}/s", rounded(rate / 1e9), unit);
}

std::string device_line(const DeviceInfo& info) {
  return fmt::format("{} ({}, driver {})", info.name, info.platform, info.driver);
}

std::string limits_line(const Limits& limits) {
  return fmt::format(
      "{}, memory {}, upload {}, download {}, launch {}{}", giga(limits.flops_per_second, "FLOP"),
      giga(limits.memory_bytes_per_second, "B"), giga(limits.upload_bytes_per_second, "B"),
      giga(limits.download_bytes_per_second, "B"), duration(limits.launch_time),
      limits.busy ? " (the device was busy, so these are too low, and are not stored)" : "");
}

std::string title(const Result& result) { return label(result) + result.report.problem; }

std::string survey_line(const Survey& survey) {
  std::string line =
      fmt::format("Verified {} and timed {}, in {}.", counted(survey.verified.size(), "problem"),
                  survey.timed.size(), duration(survey.total_time));
  if (survey.left_unverified + survey.left_untimed > 0)
    line += fmt::format(" Not reached: {} to verify and {} to time.", survey.left_unverified,
                        survey.left_untimed);
  if (!survey.disabled_families.empty())
    line += fmt::format(" Switched off: {}.", fmt::join(survey.disabled_families, ", "));
  return line;
}

std::string pick_line(const Report& report) {
  std::string line = fmt::format("{} ({})", report.selected, to_string(report.basis));
  if (report.time() > Seconds::zero()) {
    line +=
        fmt::format(": {}, {}, {}", duration(report.time()),
                    giga(report.flops_per_second(), "FLOP"), giga(report.bytes_per_second(), "B"));
  }
  if (report.bound() != Bound::unknown) {
    line += fmt::format(", bound by {}", to_string(report.bound()));
  }
  return line;
}

std::string step_line(const Step& step) {
  std::string line = fmt::format("{} for the {} of one training step", duration(step.time),
                                 counted(step.calls, "call"));
  if (step.untimed == 0) return line;
  return fmt::format("more than {}; no time for {}", line, counted(step.untimed, "problem"));
}

std::string problems_help() {
  constexpr std::size_t width = 80;
  std::string text =
      "A problem is a direction, an operation and its fields, each as field=value:\n";
  for (const OperationInfo& operation : operations()) {
    text += fmt::format("  {} {}\n", fmt::join(operation.directions, "|"), operation.name);
    std::vector<std::string> words = operation.required_fields;
    for (const std::string& field : operation.optional_fields) words.push_back('[' + field + ']');
    std::string line = "     ";
    for (const std::string& word : words) {
      if (line.size() + word.size() >= width) text += std::exchange(line, "     ") + '\n';
      line += ' ' + word;
    }
    text += line + '\n';
  }
  return text;
}

std::string device_text(const MeasuredDevice& device) {
  const DeviceInfo& info = device.info;
  return fmt::format(
      "{}\n"
      "  {} by {}: {}, work-groups of up to {}, vectors of {}\n"
      "  memory {}, largest buffer {}, local memory {}\n"
      "{}",
      device_line(info), info.is_cpu ? "CPU" : "GPU", info.vendor,
      counted(info.compute_units, "compute unit"), info.max_work_group,
      counted(info.vector_width, "float"), size(info.memory_bytes), size(info.max_buffer_bytes),
      size(info.local_memory_bytes),
      device.limits ? "  measured: " + limits_line(*device.limits) + '\n'
                    : error_text(device.error));
}

std::string pick_text(const Result& result) {
  if (!result.error.empty()) return heading(result) + error_text(result.error);
  const Report& report = result.report;
  return fmt::format("{}  {}{}\n{}", heading(result), pick_line(report),
                     report.from_cache ? ", from the cache" : "", note_text(report));
}

std::string candidates_text(const Result& result) {
  if (result.report.candidates.empty()) return heading(result) + error_text(result.error) + '\n';
  std::ostringstream out;
  out << label(result) << result.report << error_text(result.error) << '\n';
  return out.str();
}

std::string verdict_text(const Result& result) {
  if (!result.error.empty()) return candidates_text(result);
  const Report& report = result.report;
  const auto right =
      std::ranges::count(report.candidates, Outcome::verified, &CandidateReport::outcome);
  return fmt::format("{}  ok: {} right, {} not used\n{}", heading(result),
                     counted(right, "candidate"), std::ssize(report.candidates) - right,
                     note_text(report));
}

std::string summary_text(const Run& run) {
  std::size_t failed = 0;
  std::size_t cached = 0;
  for (const Result& result : run.results) {
    failed += result.error.empty() ? 0 : 1;
    cached += result.report.from_cache ? 1 : 0;
  }
  const Statistics& statistics = run.statistics;
  std::string text = fmt::format(
      "\n{} in {}: {} from the cache, {} failed\n"
      "{} tried in {}, {} compiled, {} loaded, {} of scratch memory\n",
      counted(run.results.size(), "problem"), duration(run.total_time), cached, failed,
      counted(statistics.candidates_tried, "candidate"), duration(statistics.search_time),
      counted(statistics.programs_compiled, "program"), statistics.programs_loaded,
      size(statistics.scratch_bytes));
  for (const Step& step : run.steps) text += fmt::format("{}: {}\n", step.file, step_line(step));
  return text;
}

std::string not_stored_text(const Run& run) {
  std::vector<std::string> lines;
  for (const Result& result : run.results) {
    if (result.error.empty() && !result.report.stored) lines.push_back("  " + heading(result));
  }
  if (lines.empty()) return "";
  return fmt::format("{} not stored:\n{}", counted(lines.size(), "pick"), fmt::join(lines, ""));
}

std::string import_text(const Import& imported, const std::filesystem::path& folder) {
  return fmt::format("imported {} into {}; this machine can use {}\n{}",
                     counted(imported.picks, "pick"), folder.string(), imported.usable,
                     imported.usable == imported.picks
                         ? ""
                         : "the rest are stale, or for another device or driver: compare `kernpick "
                           "cache list` with `kernpick devices`\n");
}

std::string comparison_text(const std::vector<Job>& jobs, const std::vector<DeviceRank>& ranks) {
  std::vector<DeviceRank> timed = ranks;
  std::erase_if(timed, [](const DeviceRank& rank) { return !rank.error.empty(); });
  std::string text;
  const auto add_table = [&](const std::string& subject, const auto& times_of) {
    text += fmt::format("{}\n  {:>10}  {:>14}\n", subject, "resident", "with transfers");
    for (const DeviceRank& rank : timed) {
      text += fmt::format("  {:>10}  {:>14}  {}: {}\n", duration(times_of(rank).resident),
                          duration(times_of(rank).with_transfers), rank.index, rank.device.name);
    }
    const auto winner = [&](Seconds CallTimes::*time) {
      const DeviceRank& best = *std::ranges::min_element(
          timed, {}, [&](const DeviceRank& rank) { return times_of(rank).*time; });
      return fmt::format("{} ({})", best.index, best.device.is_cpu ? "CPU" : "GPU");
    };
    text += fmt::format("  {:>10}  {:>14}  wins\n\n", winner(&CallTimes::resident),
                        winner(&CallTimes::with_transfers));
  };
  for (std::size_t i = 0; i < jobs.size() && !timed.empty(); ++i) {
    add_table(title({.name = jobs[i].name, .report = {.problem = jobs[i].problem.text()}}),
              [i](const DeviceRank& rank) { return rank.problems[i]; });
  }
  if (jobs.size() > 1 && !timed.empty())
    add_table("all together", [](const DeviceRank& rank) { return rank.total; });
  for (const DeviceRank& rank : ranks) {
    if (!rank.error.empty())
      text += fmt::format("{}: {}\n{}", rank.index, rank.device.name, error_text(rank.error));
  }
  return text;
}

std::string picks_text(const std::vector<StoredPick>& picks, const std::filesystem::path& folder) {
  std::string text;
  std::string last_device;
  for (const StoredPick& pick : picks) {
    const std::string device = device_of(pick);
    if (device != last_device) text += device + '\n';
    last_device = device;
    text +=
        fmt::format("  {}\n    {}; {}, {} search{}\n", pick.report.problem, pick_line(pick.report),
                    name_of(pick.precision), name_of(pick.search), pick.stale ? "; stale" : "");
  }
  return text + fmt::format("{} in {}\n", counted(picks.size(), "pick"), folder.string());
}

}  // namespace kernpick::cli
