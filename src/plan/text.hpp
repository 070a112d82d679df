#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kernpick::detail {

std::string lower_case(std::string_view text);

// The pieces between any of the separators, empty ones left out.
std::vector<std::string> split(std::string_view text, std::string_view separators);

}  // namespace kernpick::detail
