#include <pthread.h>

#include <atomic>

#include "runtime/process.hpp"

namespace kernpick::detail {
namespace {

std::atomic<bool> forked = false;

struct ExitWatcher {
  ~ExitWatcher() { AtExit::run_all(); }
};

// An atexit handler would run too late: after the destructors of the static objects that a compiler
// makes as it goes. The main thread's thread_local objects are destroyed before any static one.
bool watch_for_exit() noexcept {
  thread_local const ExitWatcher watcher;
  return true;
}
[[maybe_unused]] const bool main_thread_watches = watch_for_exit();

}  // namespace

void watch_for_forks() {
  [[maybe_unused]] static const int once = pthread_atfork(nullptr, nullptr, [] { forked = true; });
}

bool is_forked() noexcept { return forked; }

}  // namespace kernpick::detail
