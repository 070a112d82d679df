#pragma once

#include <string>

#include "cli/results.hpp"

namespace kernpick::cli {

// The results of `bench` as one page that needs no script and no other file.
[[nodiscard]] std::string to_html(const Run& run);

}  // namespace kernpick::cli
