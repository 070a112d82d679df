#pragma once

#include <cstdio>
#include <string_view>

namespace kernpick::cli {

// Takes standard output for itself, because CLBlast and some drivers print there. From then on,
// and until the process ends, whatever else is printed to it goes to standard error.
class ReservedOutput {
 public:
  ReservedOutput();

  void write(std::string_view text) const;

 private:
  // Null if it fails.
  static std::FILE* take_standard_output();

  std::FILE* file_;
};

}  // namespace kernpick::cli
