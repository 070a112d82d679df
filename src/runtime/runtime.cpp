#include "runtime/runtime.hpp"

#include "runtime/device_trial.hpp"

namespace kernpick::detail {

Runtime::Runtime(const Target& planned_for, QueueHandles handles, BinaryStore binaries,
                 CompilerOptions compilers, Allocator allocator)
    : target(planned_for),
      queue(std::move(handles), std::move(allocator)),
      programs(queue.context(), device_of(queue.handle()), queue.quirks(), std::move(binaries),
               std::move(compilers)) {}

// In the order of a race, which begins with the reference.
std::shared_ptr<Builds> Runtime::build_ahead(const Task& task,
                                             std::span<const Candidate> candidates,
                                             double priority) {
  if (!programs.can_build_ahead()) return programs.build_ahead({}, priority);
  std::vector<Plan> plans{empty_plan(target), empty_plan(target, task.type)};
  if (auto reference = try_plan(task, task.reference(target), target))
    plans.push_back(std::move(*reference));
  for (const Candidate& candidate : candidates) {
    if (auto plan = try_plan(task, candidate, target)) plans.push_back(std::move(*plan));
  }
  return programs.build_ahead(plans, priority);
}

void Runtime::build(const Task& task, const Candidate& candidate) {
  programs.build(plan_call(task, candidate, target, {task.batch}));
}

// A GPU's driver has each binary at hand, so the losers' are kept too, for other searches.
void Runtime::save_programs(const Task& task, const Candidate& candidate) {
  target.device.is_cpu ? programs.save(plan_call(task, candidate, target, {task.batch}))
                       : programs.save_all();
}

std::unique_ptr<Trial> Runtime::open_trial(const Task& task, Index slice) {
  return std::make_unique<DeviceTrial>(*this, task, slice);
}

}  // namespace kernpick::detail
