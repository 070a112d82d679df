// One shift of a survey, in a child process. Parent and child talk through two files in a folder:
// the orders, and a journal with a line of JSON for each thing that the child begins or ends.
#pragma once

#include <filesystem>

#include <kernpick/options.hpp>

#include "cli/survey.hpp"

namespace kernpick::cli {

// The hidden command by which the program starts itself.
inline constexpr const char* shift_command_name = "work-shift";

// In the parent. Of the options it takes the device and the search. The cache is in the folder too.
[[nodiscard]] ShiftResult run_shift(const Shift& shift, const Options& options,
                                    const std::filesystem::path& folder);

// In the child.
void work_shift(const std::filesystem::path& folder);

}  // namespace kernpick::cli
