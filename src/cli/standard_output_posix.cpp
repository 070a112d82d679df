#include <fcntl.h>
#include <unistd.h>

#include "cli/standard_output.hpp"

namespace kernpick::cli {

std::FILE* ReservedOutput::take_standard_output() {
  std::FILE* const file = fdopen(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1), "w");
  if (file != nullptr) dup2(STDERR_FILENO, STDOUT_FILENO);
  return file;
}

}  // namespace kernpick::cli
