// Inline SVG, which takes its colours from the page's style sheet. A chart with nothing to show
// is an empty string.
#pragma once

#include <string>

#include "cli/results.hpp"

namespace kernpick::cli {

// A bar for each timed candidate, fastest first. Its length is the candidate's speed.
[[nodiscard]] std::string bar_chart(const Report& report);

// Each pick's rate against its problem's arithmetic intensity, under the device's limits. The
// point of result i, counted from 1, links to #problem-i.
[[nodiscard]] std::string roofline(const Run& run);

}  // namespace kernpick::cli
