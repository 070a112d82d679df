#include "cli/suites.hpp"

#include <system_error>

#include "cli/child.hpp"

namespace kernpick::cli {

namespace fs = std::filesystem;

fs::path data_folder() {
  return (own_program().parent_path() / KERNPICK_DATA_FROM_PROGRAM).lexically_normal();
}

fs::path find_file(const fs::path& name) {
  std::error_code absent;
  const fs::path installed = data_folder() / name;
  const bool is_suite = name.lexically_normal().generic_string().starts_with("suites/");
  return is_suite && !fs::exists(name, absent) && fs::exists(installed, absent) ? installed : name;
}

}  // namespace kernpick::cli
