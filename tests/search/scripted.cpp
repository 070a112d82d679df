#include "scripted.hpp"

namespace kernpick::test {

using detail::Candidate;
using detail::Conditions;

class Scripted::ScriptedTrial final : public detail::Trial {
 public:
  ScriptedTrial(Scripted& test, const detail::Task& task) : test_(test), task_(task) {}

  void compute_expected(const Conditions& conditions) override {
    if (expected_for_ != conditions) test_.now += test_.reference_time * share_of(conditions);
    expected_for_ = conditions;
  }

  void stage(const Candidate& candidate, const Conditions& conditions) override {
    if (candidate.is_built_in())
      detail::plan_call(task_, candidate, test_.settings.target, {task_.batch});
    if (!conditions.unchecked) compute_expected(conditions);
    staged_ = conditions;
  }

  void run(const Candidate& candidate, int calls) override {
    test_.on_run();
    test_.now += std::exchange(test_.callers_work, {});
    const Script& script = test_.scripts_.at(candidate.name);
    if (script.flaw == Flaw::launch) throw Error(ErrorCode::out_of_memory, "out of registers");
    if (script.flaw == Flaw::loses_device) throw Error(ErrorCode::device_lost, "a kernel faulted");
    // Drivers finish compiling at the first launch.
    if (staged_.slice == 0 && test_.ran.insert(script.name).second) test_.now += script.build_time;
    test_.now +=
        calls * (launch + script.time * share_of(staged_)) * test_.slowdown(test_.bursts_++);
    wrong_ = script.flaw == Flaw::wrong ||
             (script.flaw == Flaw::wrong_when_accumulating && staged_.accumulate);
  }

  void run_empty(int calls) override { test_.now += calls * launch; }
  std::optional<std::string> inspect() override {
    return wrong_ ? std::optional<std::string>{"wrong result"} : std::nullopt;
  }
  void require_running() override {}

 private:
  [[nodiscard]] double share_of(const Conditions& conditions) const {
    return static_cast<double>(conditions.request_for(task_).batch) /
           static_cast<double>(task_.batch);
  }

  Scripted& test_;
  const detail::Task& task_;
  Conditions staged_;
  std::optional<Conditions> expected_for_;
  bool wrong_ = false;
};

Scripted::Scripted() {
  settings.target.device.is_cpu = true;
  settings.target.device.compute_units = 1;
  settings.clock = [this] { return now; };
}

detail::Task Scripted::task_of(const std::vector<Script>& scripts, std::int64_t batch,
                               const std::string& layer, std::int64_t image) {
  std::vector<Candidate> candidates;
  for (const Script& script : scripts) {
    scripts_[script.name] = script;
    candidates.push_back({.name = script.name,
                          .identity = {*families_.insert(family_of(script.name)).first},
                          .declined = script.flaw == Flaw::declined ? "too wide" : "",
                          .standard = script.standard,
                          .add_steps = [script](detail::Plan& plan, const detail::Request&) {
                            if (script.flaw == Flaw::planner)
                              detail::refuse("a slip of the planner");
                            plan.launch(detail::Program{script.program}, "kernel", {});
                          }});
  }
  static const detail::Arguments none;
  detail::Task task;
  task.arguments = &none;
  task.key = {layer, {batch, image}};
  task.text = fmt::format("{} batch={} input={}", layer, batch, image);
  task.batch = batch;
  task.flops = 2e8 * static_cast<double>(batch);
  task.tensors = [](const detail::Request&, Precision) { return std::vector<detail::Tensor>{}; };
  task.candidates = [candidates](const detail::Target&) { return candidates; };
  task.family = [candidates](const detail::Target&, std::string_view name) {
    std::vector<detail::Candidate> found = candidates;
    std::erase_if(found, [&](const auto& each) { return detail::family_in(each.name) != name; });
    return found;
  };
  return task;
}

std::shared_ptr<detail::Builds> Scripted::build_ahead(const detail::Task& task,
                                                      std::span<const Candidate> candidates,
                                                      double priority) {
  auto order = std::make_shared<Order>();
  order->layer = task.key.layer;
  for (const Candidate& candidate : candidates) order->candidates.push_back(candidate.name);
  order->priority = priority;
  order->is_over = builds_end_at_once;
  orders.push_back(order);
  return order;
}

void Scripted::wait_until_idle() {
  now += std::exchange(callers_work, {});
  events.emplace_back("idle");
}

void Scripted::build(const detail::Task& /*task*/, const Candidate& candidate) {
  const Script& script = scripts_.at(candidate.name);
  if (built.insert(script.name).second) now += script.build_time;
  if (script.flaw == Flaw::build) throw Error(ErrorCode::driver, "syntax error");
}

std::unique_ptr<detail::Trial> Scripted::open_trial(const detail::Task& task, detail::Index slice) {
  if (slice == 0 && !has_room_for_whole_trial) throw Error(ErrorCode::out_of_memory, "no room");
  events.push_back(task.key.layer + (slice > 0 ? " slice" : ""));
  return std::make_unique<ScriptedTrial>(*this, task);
}

}  // namespace kernpick::test
