// What the operating system tells of the user and of this process. All text is UTF-8.
#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <string>

namespace kernpick::detail {

// Empty if it is not set.
std::string environment(const char* name);

// Where the user's programs keep their caches. It is not absolute if there is no such place.
std::filesystem::path user_cache_folder();

// Those of the host that the process may run on: taskset or mpirun may allow fewer than all.
[[nodiscard]] std::int64_t allowed_cores();

// The time for which the process's threads have run.
std::chrono::duration<double> process_cpu_time();

// A string that belongs to the calling thread, and lasts as long.
std::string& text_of_this_thread();

}  // namespace kernpick::detail
