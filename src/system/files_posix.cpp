#include "system/files.hpp"

namespace kernpick::detail {
namespace fs = std::filesystem;

fs::path path_of_text(std::string_view text) { return text; }

std::string text_of_path(const fs::path& path) { return path.string(); }

std::error_code replace_file(const fs::path& from, const fs::path& to) {
  std::error_code error;
  fs::rename(from, to, error);
  return error;
}

}  // namespace kernpick::detail
