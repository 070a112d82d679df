#include "search/held_file.hpp"

#include "system/windows_api.hpp"

namespace kernpick::detail {
namespace {

// NOLINTNEXTLINE(performance-no-int-to-ptr): it was a handle before
HANDLE as_handle(std::intptr_t file) { return reinterpret_cast<HANDLE>(file); }

// A lock keeps readers out of its bytes, so it is on one far beyond the text.
bool lock(HANDLE file) {
  OVERLAPPED place{};
  place.OffsetHigh = 1;
  return LockFileEx(file, LOCKFILE_EXCLUSIVE_LOCK | LOCKFILE_FAIL_IMMEDIATELY, 0, 1, 0, &place);
}

}  // namespace

HeldFile::HeldFile(const std::filesystem::path& path) {
  HANDLE file = CreateFileW(path.c_str(), GENERIC_READ | GENERIC_WRITE,
                            FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, nullptr,
                            OPEN_ALWAYS, FILE_ATTRIBUTE_NORMAL, nullptr);
  if (file == INVALID_HANDLE_VALUE) return;
  if (lock(file)) {
    file_ = reinterpret_cast<std::intptr_t>(file);
  } else {
    CloseHandle(file);
  }
}

HeldFile::~HeldFile() {
  if (is_held()) CloseHandle(as_handle(file_));
}

// If it cannot be written, a crash goes unnoticed, as it would with no cache.
void HeldFile::overwrite(std::string_view text) const {
  if (!is_held()) return;
  OVERLAPPED at_the_start{};
  DWORD written = 0;
  WriteFile(as_handle(file_), text.data(), static_cast<DWORD>(text.size()), &written,
            &at_the_start);
}

}  // namespace kernpick::detail
