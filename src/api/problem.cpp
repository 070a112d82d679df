#include <kernpick/problem.hpp>

#include "api/contest.hpp"
#include "api/layer.hpp"
#include "ops/operations.hpp"

namespace kernpick {
namespace {

Report hold_contest(const Context& context, const Problem& problem, void (detail::Race::*how)()) {
  detail::ContextState& state = *detail::Access::state(context);
  const detail::Task task = detail::parse_task(problem.text());
  return detail::naming(task.text, [&] {
    detail::Contest contest{state, task, detail::lineup(state, task), {.at_length = true}};
    contest.open_trial();
    (contest.race().*how)();
    contest.close();
    contest.report().limits = state.limits(false);
    return contest.report();
  });
}

}  // namespace

Problem::Problem(std::string_view text) : text_(detail::parse_task(text).text) {}

std::vector<CandidateReport> candidates(const Context& context, const Problem& problem) {
  return detail::Layer{context, detail::parse_task(problem.text())}.report().candidates;
}

Report tune(const Context& context, const Problem& problem) {
  detail::Layer layer{context, detail::parse_task(problem.text())};
  layer.prepare();
  return layer.report();
}

Report bench(const Context& context, const Problem& problem) {
  return hold_contest(context, problem, &detail::Race::run);
}

Report verify(const Context& context, const Problem& problem) {
  return hold_contest(context, problem, &detail::Race::verify);
}

}  // namespace kernpick
