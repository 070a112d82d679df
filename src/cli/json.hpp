// Results as programs read them: each function gives one whole JSON document. Fields may be
// added, but none may be renamed or removed.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <vector>

#include <kernpick/cache.hpp>
#include <kernpick/rank.hpp>

#include "cli/jobs.hpp"
#include "cli/results.hpp"

namespace kernpick::cli {

[[nodiscard]] std::string to_json(const std::vector<MeasuredDevice>& devices);
[[nodiscard]] std::string to_json(const Run& run);
[[nodiscard]] std::string to_json(const Import& imported);
[[nodiscard]] std::string to_json(const std::vector<Job>& jobs,
                                  const std::vector<DeviceRank>& ranks);
[[nodiscard]] std::string to_json(const std::vector<StoredPick>& picks,
                                  const std::filesystem::path& folder);

// What a page shows of a run, from its document.
[[nodiscard]] Run run_from_json(const std::string& text);

// An object of one field.
[[nodiscard]] std::string json_field(const std::string& name, const std::string& value);
[[nodiscard]] std::string json_field(const std::string& name, std::size_t value);

}  // namespace kernpick::cli
