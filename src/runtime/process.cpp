#include "runtime/process.hpp"

#include <mutex>
#include <set>

#include "plan/basics.hpp"

namespace kernpick::detail {
namespace {

struct Duties {
  std::mutex mutex;
  std::set<const std::function<void()>*> all;
};

// Never destroyed, since a global context may outlive any static object.
Duties& duties() {
  static auto* const made = new Duties;
  return *made;
}

}  // namespace

void require_not_forked() {
  if (!is_forked()) return;
  fail(
      ErrorCode::device_lost,
      "OpenCL cannot be used after a fork, if the parent has used it. Start the child as a new "
      "program (in Python, with multiprocessing's \"spawn\" method), or fork before the first use");
}

void drain(cl_command_queue queue) noexcept {
  if (!is_forked()) clFinish(queue);
}

AtExit::AtExit(std::function<void()> work) : work_(std::move(work)) {
  const std::scoped_lock lock{duties().mutex};
  duties().all.insert(&work_);
}

AtExit::~AtExit() {
  if (is_forked()) return;  // the thread that holds the mutex may be gone
  const std::scoped_lock lock{duties().mutex};
  duties().all.erase(&work_);
}

void AtExit::run_all() {
  if (is_forked()) return;
  const std::scoped_lock lock{duties().mutex};
  for (const auto* work : duties().all) (*work)();
}

DrainedAtExit::DrainedAtExit(cl_command_queue queue, bool also_at_exit) : queue_(queue) {
  if (also_at_exit) at_exit_.emplace([queue] { drain(queue); });
}

}  // namespace kernpick::detail
