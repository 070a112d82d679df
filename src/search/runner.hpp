// The device, as a search sees it. The runtime implements these, and tests script them. Any call
// may throw.
#pragma once

#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "plan/conditions.hpp"

namespace kernpick::detail {

// The buffers on which one task's candidates are run.
class Trial {
 public:
  virtual ~Trial() = default;

  // Runs the reference and waits for it, unless its results for these values are at hand.
  virtual void compute_expected(const Conditions& conditions) = 0;

  // Fills the tensors and the candidate's scratch, and waits.
  virtual void stage(const Candidate& candidate, const Conditions& conditions) = 0;

  // These enqueue a burst of calls and wait for it.
  virtual void run(const Candidate& candidate, int calls) = 0;
  virtual void run_empty(int calls) = 0;

  // What is wrong after one run on what was staged, if anything.
  virtual std::optional<std::string> inspect() = 0;

  // Throws device_lost unless the device still runs the kernels that it is given.
  virtual void require_running() = 0;
};

// Programs that are compiled ahead of need. Those that have not begun are dropped with it.
class Builds {
 public:
  // Priorities. The highest goes first, and the earliest among equals.
  static constexpr double needed_now = std::numeric_limits<double>::infinity();
  static constexpr double needed_soon = std::numeric_limits<double>::max();

  virtual ~Builds() = default;

  [[nodiscard]] virtual bool are_over() const = 0;
};

class Runner {
 public:
  virtual ~Runner() = default;

  // Starts on the usable candidates' programs, and on those that check them. It does not wait.
  virtual std::shared_ptr<Builds> build_ahead(const Task& task,
                                              std::span<const Candidate> candidates,
                                              double priority) = 0;

  // Compiles a built-in candidate's programs, or loads them from the cache.
  virtual void build(const Task& task, const Candidate& candidate) = 0;
  virtual void save_programs(const Task& task, const Candidate& candidate) = 0;
  virtual void reserve_scratch(const Candidate& candidate) = 0;

  // With room for calls on `slice` (as in Conditions). Throws out_of_memory if there is none.
  virtual std::unique_ptr<Trial> open_trial(const Task& task, Index slice) = 0;

  // Waits for the work that the caller's calls have enqueued.
  virtual void wait_until_idle() = 0;

  // A helper that opens the device stalls it for milliseconds, so nothing is timed meanwhile.
  [[nodiscard]] virtual bool is_quiet() = 0;
  virtual void wait_until_quiet() = 0;
};

}  // namespace kernpick::detail
