// Hopper's newest instructions need the target sm_90a, which no build option gives. So a kernel
// writes them as comments, and they are uncovered in its binary, which is PTX text.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace kernpick::detail {

bool needs_retargeting(std::string_view source);

// Nothing if the binary is not PTX for sm_90, in a version whose tensor maps count in bytes.
std::optional<std::string> retargeted(std::string binary);

}  // namespace kernpick::detail
