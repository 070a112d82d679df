#include "plan/task.hpp"

#include <algorithm>

namespace kernpick::detail {

Plan plan_call(const Task& task, const Candidate& candidate, const Target& target,
               const Request& request) {
  Plan plan{target, request.batch < task.batch ? scratch_needed(task, candidate, target)
                                               : target.scratch_limit};
  candidate.add_steps(plan, request);
  return plan;
}

Index scratch_needed(const Task& task, const Candidate& candidate, const Target& target) {
  return std::max(plan_call(task, candidate, target, {task.batch, false}).scratch(),
                  plan_call(task, candidate, target, {task.batch, true}).scratch());
}

}  // namespace kernpick::detail
