#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>

namespace kernpick::cli {

// A file's name from the command line, which is UTF-8 on Windows. MinGW's path would read a plain
// string as Latin-1.
[[nodiscard]] inline std::filesystem::path path_of_argument(std::string_view argument) {
  return std::u8string{argument.begin(), argument.end()};
}

// Throws if the file cannot be read, or is larger than the limit.
[[nodiscard]] std::string read_file(const std::filesystem::path& file, std::size_t limit_mib);

// Writes all of the text, or throws and leaves an existing file as it was.
void write_file(const std::filesystem::path& file, std::string_view text);

// Throws now what write_file would throw after a long job. Changes nothing.
void check_writable(const std::filesystem::path& file);

}  // namespace kernpick::cli
