#include <io.h>

#include "cli/standard_output.hpp"

namespace kernpick::cli {

// In a console program, _dup2 also moves the system's own standard handle, which a driver may use.
std::FILE* ReservedOutput::take_standard_output() {
  const int copy = _dup(_fileno(stdout));
  std::FILE* const file = copy < 0 ? nullptr : _fdopen(copy, "w");
  if (file != nullptr) _dup2(_fileno(stderr), _fileno(stdout));
  return file;
}

}  // namespace kernpick::cli
