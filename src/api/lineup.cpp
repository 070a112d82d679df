#include "api/lineup.hpp"

#include <algorithm>

namespace kernpick::detail {
namespace {

Entrant admit(const ContextState& context, const Task& task, const Candidate& candidate) {
  Entrant entrant{candidate};
  std::string& declined = entrant.candidate.declined;
  if (const auto reason = why_switched_off(context, candidate.family())) declined = *reason;
  if (!declined.empty()) return entrant;
  try {
    entrant.scratch = scratch_needed(task, candidate, context.target);
  } catch (const Error& error) {
    declined = error.what();
  }
  return entrant;
}

template <class Wanted>
std::vector<Entrant> admit_those(const ContextState& context, const Task& task, Wanted wanted) {
  std::vector<Entrant> entrants;
  for (const Candidate& candidate : task.candidates(context.target)) {
    if (wanted(candidate)) entrants.push_back(admit(context, task, candidate));
  }
  return entrants;
}

}  // namespace

std::optional<std::string> why_switched_off(const ContextState& context, std::string_view family) {
  if (std::ranges::count(context.scope.disabled_families, family) == 0) return std::nullopt;
  const bool is_missing = family == "clblast" && !Blas::is_built_in;
  return is_missing ? "the library was built without CLBlast" : "its family is switched off";
}

std::vector<Entrant> lineup(const ContextState& context, const Task& task) {
  return admit_those(context, task, [&](const Candidate& candidate) {
    return candidate.standard || context.scope.search == Search::thorough;
  });
}

std::vector<Entrant> lineup(const ContextState& context, const Task& task,
                            const std::vector<std::string>& names) {
  return admit_those(context, task, [&](const Candidate& candidate) {
    return std::ranges::count(names, candidate.name) > 0;
  });
}

Plan tuned_plan(const ContextState& context, const Task& task, const Entrant& entrant) {
  return plan_call(task, entrant.candidate, context.target, {task.batch});
}

Report blank_report(const ContextState& context, const Task& task,
                    const std::vector<Entrant>& entrants) {
  Report report{.problem = task.text, .device = context.target.device.name, .flops = task.flops};
  for (const Tensor& tensor : task.tensors({task.batch}, context.target.precision)) {
    const Index passes = tensor.use == Tensor::Use::updated ? 2 : 1;
    if (tensor.is_used())
      report.bytes += static_cast<double>(passes * (tensor.elements - tensor.gaps) * element_bytes);
  }
  for (const Entrant& entrant : entrants) {
    const std::string& declined = entrant.candidate.declined;
    report.candidates.push_back(
        {.name = entrant.candidate.name,
         .outcome = declined.empty() ? Outcome::not_tried : Outcome::declined,
         .reason = declined,
         .scratch_bytes = static_cast<std::size_t>(entrant.scratch * element_bytes)});
  }
  return report;
}

}  // namespace kernpick::detail
