// Results as people read them.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include <kernpick/cache.hpp>
#include <kernpick/rank.hpp>

#include "cli/jobs.hpp"
#include "cli/results.hpp"
#include "cli/survey.hpp"
#include "plan/names.hpp"
#include "plan/numbers.hpp"

namespace kernpick::cli {

using detail::duration;
using detail::name_of;

// Phrases, with no line end.
[[nodiscard]] std::string counted(std::size_t count, std::string_view noun);  // "2 picks"
[[nodiscard]] std::string giga(double rate, std::string_view unit);           // "4.56 GB/s"
[[nodiscard]] std::string device_line(const DeviceInfo& info);
[[nodiscard]] std::string limits_line(const Limits& limits);
[[nodiscard]] std::string title(const Result& result);
[[nodiscard]] std::string pick_line(const Report& report);
[[nodiscard]] std::string step_line(const Step& step);
[[nodiscard]] std::string survey_line(const Survey& survey);

// Whole lines.
[[nodiscard]] std::string problems_help();
[[nodiscard]] std::string device_text(const MeasuredDevice& device);
[[nodiscard]] std::string pick_text(const Result& result);
[[nodiscard]] std::string candidates_text(const Result& result);
[[nodiscard]] std::string verdict_text(const Result& result);
[[nodiscard]] std::string summary_text(const Run& run);
[[nodiscard]] std::string not_stored_text(const Run& run);
[[nodiscard]] std::string import_text(const Import& imported, const std::filesystem::path& folder);
[[nodiscard]] std::string comparison_text(const std::vector<Job>& jobs,
                                          const std::vector<DeviceRank>& ranks);
[[nodiscard]] std::string picks_text(const std::vector<StoredPick>& picks,
                                     const std::filesystem::path& folder);

}  // namespace kernpick::cli
