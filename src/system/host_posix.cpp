#include "system/host.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <ctime>
#include <thread>

namespace kernpick::detail {
namespace fs = std::filesystem;

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

fs::path user_cache_folder() {
  // The XDG specification has a relative path ignored.
  const fs::path named = environment("XDG_CACHE_HOME");
  return named.is_absolute() ? named : fs::path{environment("HOME")} / ".cache";
}

std::int64_t allowed_cores() {
#ifdef __linux__
  cpu_set_t cores;
  if (sched_getaffinity(getpid(), sizeof cores, &cores) == 0) return CPU_COUNT(&cores);
#endif
  return std::max(std::thread::hardware_concurrency(), 1U);
}

std::chrono::duration<double> process_cpu_time() {
  return std::chrono::duration<double>{static_cast<double>(std::clock()) / CLOCKS_PER_SEC};
}

std::string& text_of_this_thread() {
  thread_local std::string text;
  return text;
}

}  // namespace kernpick::detail
