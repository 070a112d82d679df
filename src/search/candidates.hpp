// Which of a task's candidates a search lets into its race. Those that the options rule out, or
// that do not fit, are listed as declined.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include <kernpick/report.hpp>

#include "plan/task.hpp"

namespace kernpick::detail {

std::vector<Candidate> list_candidates(const Task& task, const Target& target, Search search);

// The same without planning any, which is quicker: one that would not fit is not declined yet.
std::vector<Candidate> list_unplanned(const Task& task, const Target& target, Search search);
// Drops those that the search does not list.
void keep_those_of(Search search, std::vector<Candidate>& candidates);

// Plans it, to set its scratch, or to decline it if it does not fit.
Candidate admitted(Candidate candidate, const Task& task, const Target& target);

// A shorter list, given a race of the same layer at another batch: the leaders of that race, and
// the families that it did not time. Empty if that race says too little about this batch.
std::vector<Candidate> shortlist(const Task& task, const Target& target, const Report& other_batch);

// A standard list leaves out what would lose to another family, such as the portable main loop
// beside matrix units. These are what it has without the family whose main loop `lost` runs.
std::vector<Candidate> stand_ins_for(const Candidate& lost, const Task& task, const Target& target);

// Looks among all that any search could list.
std::optional<Candidate> find_candidate(const Task& task, const Target& target,
                                        const std::string& name);

// Also takes the names that earlier releases listed. Throws unless it finds a usable one.
Candidate candidate_named(const Task& task, const Target& target, const std::string& name);

// A report in which nothing is tried yet.
Report blank_report(const Task& task, const Target& target,
                    const std::vector<Candidate>& candidates);

}  // namespace kernpick::detail
