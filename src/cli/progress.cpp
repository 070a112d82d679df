#include "cli/progress.hpp"

#include <unistd.h>

#include <iostream>

namespace kernpick::cli {

void show_progress(std::string_view text) {
  if (isatty(STDERR_FILENO) == 0) return;
  // A line that wrapped could not be erased.
  constexpr std::string_view erase_line = "\r\033[K";
  constexpr std::string_view wrapping_off = "\033[?7l";
  constexpr std::string_view wrapping_on = "\033[?7h";
  std::cerr << erase_line << wrapping_off << text << wrapping_on << std::flush;
}

}  // namespace kernpick::cli
