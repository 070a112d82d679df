// Runs a program in a process of its own, so that its crash or its hang is only a result.
#pragma once

#include <chrono>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace kernpick::cli {

// The file of the running program; empty if the system does not tell.
[[nodiscard]] std::filesystem::path own_program();

struct Ending {
  bool timed_out = false;
  std::optional<int> exit_code{};  // nothing if it crashed or was killed
  // "exit code 3", "signal 11 (Segmentation fault)", "exception 0xC0000005" or "no end in 60 s"
  std::string how{};
};

// No shell reads the arguments, which are UTF-8. The child has no input, writes its standard output
// and error to two different files, and is killed at the limit. Throws std::system_error if a file
// cannot be written, or the program cannot be started.
Ending run_child(const std::filesystem::path& program, const std::vector<std::string>& arguments,
                 const std::filesystem::path& output, const std::filesystem::path& errors,
                 std::chrono::duration<double> limit);

}  // namespace kernpick::cli
