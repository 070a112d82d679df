#include <cstdlib>

#include "runtime/process.hpp"
#include "system/windows_api.hpp"

// In ntdll, and in none of the system's headers.
extern "C" BOOLEAN NTAPI RtlDllShutdownInProgress();

namespace kernpick::detail {
namespace {

// In a program, the handler runs while every thread lives, and before a driver's DLL is shut down.
// In a DLL it runs once the other threads are gone, and has nothing to do. That DLL is never
// unloaded earlier, since the loader's lock would keep the handler from joining threads.
bool watch_for_exit() noexcept {
  static const wchar_t in_this_module = 0;
  HMODULE pinned = nullptr;
  GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN,
                     &in_this_module, &pinned);
  return std::atexit(AtExit::run_all) == 0;
}
[[maybe_unused]] const bool watches = watch_for_exit();

}  // namespace

void watch_for_forks() {}  // Windows has none

bool is_forked() noexcept { return RtlDllShutdownInProgress() != 0; }

}  // namespace kernpick::detail
