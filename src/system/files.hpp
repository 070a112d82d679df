// Where std::filesystem does not behave alike on every system.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <system_error>

namespace kernpick::detail {

// On Windows the text is UTF-8, whatever the code page, and the first throws if it is not.
std::filesystem::path path_of_text(std::string_view text);
std::string text_of_path(const std::filesystem::path& path);

// Renames a file over another in one step, although other processes may be reading that one.
std::error_code replace_file(const std::filesystem::path& from, const std::filesystem::path& to);

}  // namespace kernpick::detail
