#pragma once

#include <chrono>
#include <filesystem>
#include <iostream>
#include <string_view>

namespace training {

// One line of progress that rewrites itself. Silent unless standard error is a terminal.
class StatusLine {
 public:
  StatusLine() = default;
  StatusLine(const StatusLine&) = delete;
  StatusLine& operator=(const StatusLine&) = delete;
  ~StatusLine() { clear(); }

  // Whether there is a terminal, and its reader has had time to take in the last text.
  [[nodiscard]] bool due() const {
    return terminal_ && Clock::now() - shown_ > std::chrono::milliseconds{200};
  }

  void show(std::string_view text) {
    if (!terminal_) return;
    // A line that wraps cannot be erased.
    constexpr std::size_t width = 79;
    std::cerr << "\r\033[K" << text.substr(0, width) << std::flush;
    shown_ = Clock::now();
  }

  void clear() { show(""); }

 private:
  using Clock = std::chrono::steady_clock;

  static bool has_terminal() {
    std::error_code absent;
    return std::filesystem::is_character_file("/dev/stderr", absent);
  }

  bool terminal_ = has_terminal();
  Clock::time_point shown_{};
};

}  // namespace training
