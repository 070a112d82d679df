#include "api/contest.hpp"

#include <algorithm>

#include "tune/check.hpp"

namespace kernpick::detail {

Contest::Contest(ContextState& context, const Task& task, std::vector<Entrant> entrants,
                 Rules rules)
    : context_(context),
      alone_(context.searching),
      start_(context.clock()),
      task_(task),
      entrants_(std::move(entrants)),
      staged_plans_(entrants_.size()),
      reference_(task.candidates(context.target).back()),
      empty_(empty_plan(context.target)),
      report_(blank_report(context, task, entrants_)),
      race_(report_, *this, context.clock, with_progress(std::move(rules))) {}

void Contest::open_trial() {
  try {
    // A driver may fail only at a buffer's first use.
    trial_.emplace(context_.queue, context_.target, task_, reference_).stage(first_check, 0);
  } catch (const Error&) {
    trial_.reset();
    throw;
  }
}

const Entrant& Contest::winner() const {
  return *std::ranges::find(entrants_, report_.selected,
                            [](const Entrant& entrant) { return entrant.candidate.name; });
}

void Contest::close() {
  trial_.reset();
  report_.search_time = context_.clock() - start_;
  context_.search_seconds += report_.search_time.count();
  announce(report_.selected, entrants_.size());
}

Rules Contest::with_progress(Rules rules) {
  rules.on_try = [this](std::size_t candidate) {
    ++context_.candidates_tried;
    announce(entrants_[candidate].candidate.name, candidate);
  };
  return rules;
}

void Contest::announce(const std::string& candidate, std::size_t index) const {
  if (context_.on_progress) context_.on_progress({task_.text, candidate, index, entrants_.size()});
}

void Contest::build(std::size_t candidate) {
  const Entrant& entrant = entrants_[candidate];
  if (entrant.run) return;
  context_.queue.build(plan_call(task_, entrant.candidate, context_.target, {task_.batch}));
}

void Contest::stage(std::size_t candidate, const Conditions& conditions) {
  const Entrant& entrant = entrants_[candidate];
  std::optional<Plan>& plan = staged_plans_[candidate];
  if (!entrant.run) {
    plan = plan_call(task_, entrant.candidate, context_.target, trial_->request(conditions));
  }
  trial_->stage(conditions, plan ? plan->scratch() : 0);
}

void Contest::run(std::size_t candidate, int calls) {
  for (int call = 0; call < calls; ++call) {
    if (const std::optional<Plan>& plan = staged_plans_[candidate]) {
      context_.queue.run(*plan, trial_->call(), trial_->scratch());
    } else {
      entrants_[candidate].run(trial_->call());
    }
  }
  context_.queue.finish();
}

void Contest::run_empty(int calls) {
  for (int call = 0; call < calls; ++call) context_.queue.run(empty_, {}, {});
  context_.queue.finish();
}

std::optional<std::string> Contest::inspect() { return trial_->inspect(); }

}  // namespace kernpick::detail
