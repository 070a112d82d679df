#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>

namespace kernpick::cli {

// Throws if the file cannot be read, or is larger than the limit.
[[nodiscard]] std::string read_file(const std::filesystem::path& file, std::size_t limit_mib);

// Writes all of the text, or throws and leaves an existing file as it was.
void write_file(const std::filesystem::path& file, std::string_view text);

// Throws now what write_file would throw after a long job. Changes nothing.
void check_writable(const std::filesystem::path& file);

}  // namespace kernpick::cli
