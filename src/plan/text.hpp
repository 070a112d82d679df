#pragma once

#include <charconv>
#include <string>
#include <string_view>
#include <vector>

namespace kernpick::detail {

std::string lower_case(std::string_view text);

// The pieces between any of the separators, empty ones left out.
std::vector<std::string> split(std::string_view text, std::string_view separators);

inline std::vector<std::string> split_list(std::string_view text) {
  return split(text, ",; \t\r\n");
}

// These return whether the whole text is such a value.
template <class Number>
bool read_number(std::string_view text, Number& value) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc{} && end == text.data() + text.size();
}

inline bool read_flag(std::string_view text, bool& value) {
  value = text == "true" || text == "1";
  return value || text == "false" || text == "0";
}

}  // namespace kernpick::detail
