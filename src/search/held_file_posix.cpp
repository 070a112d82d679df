#include "search/held_file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

namespace kernpick::detail {

HeldFile::HeldFile(const std::filesystem::path& path) {
  const int file = open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  if (file < 0) return;
  if (flock(file, LOCK_EX | LOCK_NB) == 0) {
    file_ = file;
  } else {
    close(file);
  }
}

HeldFile::~HeldFile() {
  if (is_held()) close(static_cast<int>(file_));
}

// If it cannot be written, a crash goes unnoticed, as it would with no cache.
void HeldFile::overwrite(std::string_view text) const {
  if (!is_held()) return;
  [[maybe_unused]] const auto written =
      pwrite(static_cast<int>(file_), text.data(), text.size(), 0);
}

}  // namespace kernpick::detail
