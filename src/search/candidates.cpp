#include "search/candidates.hpp"

#include <algorithm>
#include <functional>

#include "search/entry.hpp"

namespace kernpick::detail {
namespace {

void decline_if_switched_off(Candidate& candidate, const Target& target) {
  if (candidate.is_usable() && !target.allows(candidate.identity.family))
    candidate.declined = "its family is switched off";
}

template <class Wanted>
std::vector<Candidate> admit_if(const Task& task, const Target& target, Wanted wanted) {
  std::vector<Candidate> candidates;
  for (Candidate& candidate : task.candidates(target)) {
    if (wanted(candidate)) candidates.push_back(admitted(std::move(candidate), task, target));
  }
  return candidates;
}

Target without(std::string_view family, Target target) {
  target.disabled_families.emplace_back(family);
  return target;
}

// The names of the few candidates that came closest.
std::vector<std::string> leaders_of(const Report& report) {
  constexpr std::size_t most = 3;
  std::vector<CandidateReport> timed = report.candidates;
  std::erase_if(timed, [](const CandidateReport& row) { return row.outcome != Outcome::timed; });
  std::ranges::stable_sort(timed, {}, &CandidateReport::time);
  std::vector<std::string> names;
  for (const CandidateReport& row : timed) {
    if (names.size() < most && row.time <= 2 * timed[0].time) names.push_back(row.name);
  }
  return names;
}

}  // namespace

Candidate admitted(Candidate candidate, const Task& task, const Target& target) {
  decline_if_switched_off(candidate, target);
  if (!candidate.is_usable()) return candidate;
  try {
    candidate.scratch = scratch_needed(task, candidate, target);
    // A call at odd offsets may need copies, and must not fail for that.
    if (task.copies_what_is_misaligned(target))
      plan_call(task, candidate, target, {.batch = task.batch, .misaligned = ~0ULL});
  } catch (const DoesNotFit& limit) {
    candidate.declined = limit.what();
  } catch (const Error&) {
    return candidate;  // its planner has a fault, which the race reports as a failure
  }
  return candidate;
}

void keep_those_of(Search search, std::vector<Candidate>& candidates) {
  if (search != Search::thorough) std::erase_if(candidates, std::not_fn(&Candidate::standard));
}

std::vector<Candidate> list_unplanned(const Task& task, const Target& target, Search search) {
  std::vector<Candidate> list = task.candidates(target);
  keep_those_of(search, list);
  for (Candidate& candidate : list) decline_if_switched_off(candidate, target);
  return list;
}

std::vector<Candidate> list_candidates(const Task& task, const Target& target, Search search) {
  std::vector<Candidate> list = list_unplanned(task, target, search);
  for (Candidate& candidate : list) candidate = admitted(std::move(candidate), task, target);
  return list;
}

std::vector<Candidate> shortlist(const Task& task, const Target& target,
                                 const Report& other_batch) {
  const std::vector<std::string> leaders = leaders_of(other_batch);
  const auto is_leader = [&](const Candidate& each) {
    return std::ranges::count(leaders, each.name) > 0;
  };
  std::vector<Candidate> list = admit_if(
      task, target, [&](const Candidate& each) { return each.standard || is_leader(each); });

  const auto has_usable = [&](auto test) {
    return std::ranges::any_of(
        list, [&](const Candidate& each) { return each.is_usable() && test(each); });
  };
  // The other families lost to one that does not suit this batch.
  if (!has_usable([&](const Candidate& each) {
        return each.standard && each.identity.family == family_in(other_batch.selected);
      }))
    return {};

  std::vector<std::string_view> settled;
  for (const CandidateReport& row : other_batch.candidates) {
    if (row.outcome == Outcome::timed) settled.push_back(family_in(row.name));
  }
  // A family whose tiles follow the batch has other candidates here.
  for (const std::string& leader : leaders) {
    if (!has_usable([&](const Candidate& each) { return each.name == leader; }))
      std::erase(settled, family_in(leader));
  }
  std::erase_if(list, [&](const Candidate& each) {
    return !is_leader(each) && std::ranges::count(settled, each.identity.family) > 0;
  });
  return list;
}

std::vector<Candidate> stand_ins_for(const Candidate& lost, const Task& task,
                                     const Target& target) {
  const auto& [family, parameters, main_loop] = lost.identity;
  std::vector<Candidate> list = list_candidates(
      task, without(main_loop.empty() ? family : main_loop, target), Search::standard);
  std::erase_if(list, [](const Candidate& candidate) { return !candidate.is_usable(); });
  return list;
}

std::optional<Candidate> find_candidate(const Task& task, const Target& target,
                                        const std::string& name) {
  std::vector<Candidate> all = task.family(target, family_in(name));
  if (const auto found = std::ranges::find(all, name, &Candidate::name); found != all.end())
    return admitted(std::move(*found), task, target);
  // It may be a stand-in, which runs another main loop than its family's candidates here.
  for (const Candidate& candidate : all) {
    const Identity& identity = candidate.identity;
    if (!identity.main_loop.empty() && target.allows(identity.main_loop))
      return find_candidate(task, without(identity.main_loop, target), name);
  }
  return std::nullopt;
}

Candidate candidate_named(const Task& task, const Target& target, const std::string& name) {
  std::optional<Candidate> found = find_candidate(task, target, name);
  const bool is_retired = std::ranges::count(retired_families, family_in(name)) > 0;
  // Release 0.1 left the main loop out of a name. A family that declines has one row.
  const auto is_meant = [&](const Candidate& each) {
    return is_retired ? each.standard && each.is_usable() && target.allows(each.identity.family)
                      : Identity{each.identity.family, each.identity.parameters}.name() == name ||
                            (each.name == family_in(name) && !each.is_usable());
  };
  const auto look_for = [&](const auto& wanted) {
    if (const auto all = found ? std::vector<Candidate>{} : admit_if(task, target, wanted);
        !all.empty())
      found = all.front();
  };
  look_for(is_meant);
  // MatMul's gradients have a loop each, and the first may have another partner by now.
  look_for([&](const Candidate& each) {
    return each.name.substr(0, each.name.find('+')) == name.substr(0, name.find('+'));
  });
  // Its loop was the portable one on every device whose matrix units it did not use.
  if (!found) found = find_candidate(task, target, name + "@gemm");
  if (!found) {
    std::vector<std::string> names;
    for (const Candidate& each : list_candidates(task, target, Search::standard))
      names.push_back(each.name);
    refuse("there is no candidate \"{}\"; the list has {}", name, listed(names));
  }
  if (!found->is_usable()) refuse("{} cannot be used: {}", name, found->declined);
  return *found;
}

Report blank_report(const Task& task, const Target& target,
                    const std::vector<Candidate>& candidates) {
  Report report{.problem = task.text,
                .device = target.device.name,
                .flops = task.flops,
                .bytes = task.bytes()};
  for (const Candidate& candidate : candidates) report.candidates.push_back(Entry{candidate}.row());
  return report;
}

}  // namespace kernpick::detail
