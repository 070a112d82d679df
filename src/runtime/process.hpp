// What a driver needs of the process: no use after a fork, and no work under way at exit.
#pragma once

#include <CL/cl.h>

#include <functional>
#include <optional>

namespace kernpick::detail {

// Call it before the first use of OpenCL, which starts the drivers' threads.
void watch_for_forks();

// Whether this process is a copy of one that had used OpenCL. It then lacks the drivers' threads,
// so any call may wait for ever, and destructors must leave OpenCL's objects alone. Windows has no
// fork, but leaves a process in the same state at its exit, before DLLs destroy their static
// objects.
bool is_forked() noexcept;

// Throws device_lost in such a process.
void require_not_forked();

// Waits for the queue, and reports no failure: for destructors.
void drain(cl_command_queue queue) noexcept;

// Does its work if the process exits during its lifetime, before any static object is destroyed.
class AtExit {
 public:
  explicit AtExit(std::function<void()> work);
  AtExit(const AtExit&) = delete;
  AtExit& operator=(const AtExit&) = delete;
  ~AtExit();

  // Each system has its own moment to call it.
  static void run_all();

 private:
  std::function<void()> work_;
};

// Waits for a queue when it is destroyed; and, if `also_at_exit`, when the process exits first.
class DrainedAtExit {
 public:
  DrainedAtExit(cl_command_queue queue, bool also_at_exit);
  DrainedAtExit(const DrainedAtExit&) = delete;
  DrainedAtExit& operator=(const DrainedAtExit&) = delete;
  ~DrainedAtExit() { drain(queue_); }

 private:
  cl_command_queue queue_;
  std::optional<AtExit> at_exit_;
};

}  // namespace kernpick::detail
