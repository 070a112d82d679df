#pragma once

#include <string>

#include "cli/results.hpp"
#include "cli/survey.hpp"

namespace kernpick::cli {

// The results of `bench`, or of `report`, as one page that needs no script and no other file.
[[nodiscard]] std::string to_html(const Run& run);
[[nodiscard]] std::string to_html(const Survey& survey);

}  // namespace kernpick::cli
