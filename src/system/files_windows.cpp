#include "system/files.hpp"

#include <chrono>
#include <thread>

#include "plan/basics.hpp"
#include "system/windows_api.hpp"

namespace kernpick::detail {
namespace fs = std::filesystem;

fs::path path_of_text(std::string_view text) {
  std::wstring wide = utf16_of(text);
  if (utf8_of(wide) != text) refuse("the path \"{}\" is not in UTF-8", utf8_of(wide));
  return wide;
}

std::string text_of_path(const fs::path& path) { return utf8_of(path.native()); }

// Windows refuses while either file is open. A reader or a virus scanner soon closes it.
std::error_code replace_file(const fs::path& from, const fs::path& to) {
  using namespace std::chrono_literals;
  const auto end = std::chrono::steady_clock::now() + 1s;
  while (!MoveFileExW(from.c_str(), to.c_str(), MOVEFILE_REPLACE_EXISTING)) {
    const std::error_code error = last_windows_error();
    const bool may_be_open =
        error.value() == ERROR_ACCESS_DENIED || error.value() == ERROR_SHARING_VIOLATION;
    if (!may_be_open || std::chrono::steady_clock::now() > end) return error;
    std::this_thread::sleep_for(5ms);
  }
  return {};
}

}  // namespace kernpick::detail
