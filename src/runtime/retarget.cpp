#include "runtime/retarget.hpp"

#include "plan/text.hpp"

namespace kernpick::detail {

bool needs_retargeting(std::string_view source) {
  return source.find("#define NEEDS_SM_90A 1\n") != std::string_view::npos;
}

std::optional<std::string> retargeted(std::string binary) {
  constexpr std::string_view version = "\n.version ", target = "\n.target sm_90", marker = "//@ ";
  constexpr float least_version = 8.7F;
  const std::size_t version_at = binary.find(version), target_at = binary.find(target);
  float found = 0;
  if (version_at == std::string::npos || target_at == std::string::npos ||
      !read_number(binary.substr(version_at + version.size(), 3), found) || found < least_version)
    return std::nullopt;
  binary.insert(target_at + target.size(), 1, 'a');
  for (auto at = binary.find(marker); at != std::string::npos; at = binary.find(marker, at))
    binary.replace(at, marker.size(), marker.size(), ' ');
  return binary;
}

}  // namespace kernpick::detail
