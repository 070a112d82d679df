#pragma once

#include <string>
#include <string_view>

namespace kernpick::cli {

// Text that stays text in HTML and SVG, between tags or in a quoted attribute.
[[nodiscard]] inline std::string escaped(std::string_view text) {
  constexpr std::string_view markup = "&<>\"'";
  std::string result;
  for (const char letter : text) {
    if (markup.find(letter) == std::string_view::npos) {
      result += letter;
    } else {
      result += "&#" + std::to_string(letter) + ';';
    }
  }
  return result;
}

}  // namespace kernpick::cli
