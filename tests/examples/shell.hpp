#pragma once

#include <cstdio>
#include <string>

namespace training {

struct Result {
  bool succeeded = false;
  std::string output{};  // standard output and standard error
};

inline std::string program(const std::string& name) { return "'" PROGRAMS + name + "' "; }

inline Result shell(const std::string& command) {
  FILE* pipe = popen((command + " 2>&1").c_str(), "r");
  Result result;
  for (int letter = 0; (letter = std::fgetc(pipe)) != EOF;) {
    result.output += static_cast<char>(letter);
  }
  result.succeeded = pclose(pipe) == 0;
  return result;
}

}  // namespace training
