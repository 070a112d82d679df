#pragma once

#include <charconv>
#include <concepts>
#include <limits>
#include <locale>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

namespace kernpick::detail {

inline std::string lower_case(std::string_view text) {
  std::string result{text};
  for (char& c : result) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return result;
}

// The pieces between any of the separators, empty ones left out.
std::vector<std::string> split(std::string_view text, std::string_view separators);

inline std::vector<std::string> split_list(std::string_view text) {
  return split(text, ",; \t\r\n");
}

// These return whether the whole text is such a value.
template <std::integral Number>
bool read_number(std::string_view text, Number& value) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc{} && end == text.data() + text.size();
}

// It takes what std::from_chars would, which libc++ lacks for real numbers before release 20.
template <std::floating_point Real>
bool read_number(std::string_view text, Real& value) {
  const bool is_negative = text.starts_with('-');
  const std::string word = lower_case(text.substr(is_negative ? 1 : 0));
  Real size = 0;
  if (word == "inf" || word == "infinity") {
    size = std::numeric_limits<Real>::infinity();
  } else if (word == "nan") {
    size = std::numeric_limits<Real>::quiet_NaN();
  } else {
    // A stream would also take blanks, a second sign or hexadecimal, and round 1e-999 to 0.
    if (word.find_first_of("0123456789.") != 0 ||
        word.find_first_not_of("0123456789.e+-") != std::string::npos)
      return false;
    std::istringstream stream{word};
    stream.imbue(std::locale::classic());
    if (!(stream >> size) || !stream.eof()) return false;
    if (size == 0 && word.find_first_of("123456789") < word.find('e')) return false;
  }
  value = is_negative ? -size : size;
  return true;
}

inline bool read_flag(std::string_view text, bool& value) {
  value = text == "true" || text == "1";
  return value || text == "false" || text == "0";
}

}  // namespace kernpick::detail
