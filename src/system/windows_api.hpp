// For the files that call Windows, which takes its text in UTF-16. Ours is in UTF-8.
#pragma once

#include <windows.h>

#include <string>
#include <string_view>
#include <system_error>

namespace kernpick::detail {

// NOLINTBEGIN(bugprone-suspicious-stringview-data-usage): each call is given the size
// These two turn what is not valid into U+FFFD.
inline std::wstring utf16_of(std::string_view text) {
  const int size = static_cast<int>(text.size());
  std::wstring wide(text.size(), L'\0');
  wide.resize(MultiByteToWideChar(CP_UTF8, 0, text.data(), size, wide.data(), size));
  return wide;
}

inline std::string utf8_of(std::wstring_view wide) {
  const int size = static_cast<int>(wide.size());
  std::string text(3 * wide.size(), '\0');
  text.resize(
      WideCharToMultiByte(CP_UTF8, 0, wide.data(), size, text.data(), 3 * size, nullptr, nullptr));
  return text;
}
// NOLINTEND(bugprone-suspicious-stringview-data-usage)

// In characters: of a path, and of an environment variable.
inline constexpr DWORD longest_windows_text = 32768;

inline std::error_code last_windows_error() {
  return {static_cast<int>(GetLastError()), std::system_category()};
}

}  // namespace kernpick::detail
