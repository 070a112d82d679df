#pragma once

#include <cstddef>
#include <filesystem>
#include <string>

namespace kernpick::cli {

// Throws if the file cannot be read, or is larger than the limit.
[[nodiscard]] std::string read_file(const std::filesystem::path& file, std::size_t limit_mib);

}  // namespace kernpick::cli
