#include "plan/task.hpp"

#include <algorithm>

namespace kernpick::detail {

Plan plan_call(const Task& task, const Candidate& candidate, const Target& target,
               const Request& request) {
  const auto within = [&](Index limit) {
    Plan plan{target, limit};
    candidate.add_steps(plan, request);
    return plan;
  };
  if (request.batch < task.batch || (request.batch == task.batch && request.sizes != Sizes{})) {
    try {
      return within(scratch_needed(task, candidate, target));
    } catch (const Error& error) {
      // Other sizes can call for a copy that the task's own do not.
      if (error.code() != ErrorCode::out_of_memory) throw;
    }
  }
  return within(target.scratch_limit);
}

Index scratch_needed(const Task& task, const Candidate& candidate, const Target& target) {
  return std::max(plan_call(task, candidate, target, {task.batch, false}).scratch(),
                  plan_call(task, candidate, target, {task.batch, true}).scratch());
}

}  // namespace kernpick::detail
