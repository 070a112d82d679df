#include "system/host.hpp"

#include <bit>
#include <memory>
#include <new>

#include "system/files.hpp"
#include "system/windows_api.hpp"

namespace kernpick::detail {
namespace {

std::chrono::duration<double> duration_of(const FILETIME& time) {
  using Ticks = std::chrono::duration<std::uint64_t, std::ratio<1, 10'000'000>>;
  return Ticks{std::uint64_t{time.dwHighDateTime} << 32 | time.dwLowDateTime};
}

void WINAPI delete_text(void* text) { delete static_cast<std::string*>(text); }

}  // namespace

// getenv has only the code page's letters, and misses what another C runtime, such as Python's,
// sets.
std::string environment(const char* name) {
  std::wstring value(longest_windows_text, L'\0');
  value.resize(GetEnvironmentVariableW(utf16_of(name).c_str(), value.data(), longest_windows_text));
  return utf8_of(value);
}

std::filesystem::path user_cache_folder() { return path_of_text(environment("LOCALAPPDATA")); }

std::int64_t allowed_cores() {
  DWORD_PTR allowed = 0, all = 0;
  GetProcessAffinityMask(GetCurrentProcess(), &allowed, &all);
  // A mask covers one group of at most 64 cores, so it counts only if it leaves some out.
  if (allowed != all) return std::popcount(allowed);
  return GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
}

// std::clock is a wall clock here.
std::chrono::duration<double> process_cpu_time() {
  FILETIME start{}, end{}, kernel{}, user{};
  GetProcessTimes(GetCurrentProcess(), &start, &end, &kernel, &user);
  return duration_of(kernel) + duration_of(user);
}

// MinGW frees a thread_local object's memory before it runs the destructor.
std::string& text_of_this_thread() {
  static const DWORD slot = FlsAlloc(delete_text);
  if (void* const text = FlsGetValue(slot)) return *static_cast<std::string*>(text);
  auto text = std::make_unique<std::string>();
  if (!FlsSetValue(slot, text.get())) throw std::bad_alloc{};
  return *text.release();
}

}  // namespace kernpick::detail
