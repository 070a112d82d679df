// A family is an algorithm. Given a Job, its operation's account of one call, it declines or
// offers parameter choices in order of promise.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "plan/task.hpp"

namespace kernpick::detail {

template <class Job>
using AddSteps = std::function<void(Plan&, const Job&)>;

template <class Job>
struct Choice {
  std::string parameters;
  bool standard = true;
  AddSteps<Job> add_steps;
};

template <class Job>
struct Offer {
  std::vector<Choice<Job>> choices{};
  std::string declined{};
};

template <class Job>
struct Family {
  std::string_view name;
  std::function<Offer<Job>(const Job&, const Target&)> offer;
};

// The offer of a family that accepts every job and has no parameters.
template <class Job, void (*add_steps)(Plan&, const Job&)>
Offer<Job> always(const Job& /*job*/, const Target& /*target*/) {
  return {{{"", true, add_steps}}};
}

// The families' candidates for the job that is tuned. `drive(plan, request, add_steps)` makes the
// job of each later call and hands it to a choice.
template <class Job, class Drive>
std::vector<Candidate> enlist(const std::vector<Family<Job>>& families, const Job& tuned,
                              const Target& target, Drive drive) {
  std::vector<Candidate> candidates;
  for (const Family<Job>& family : families) {
    const std::string name{family.name};
    Offer<Job> offer = family.offer(tuned, target);
    if (offer.choices.empty()) candidates.push_back({name, offer.declined, true, {}});
    for (Choice<Job>& choice : offer.choices) {
      candidates.push_back(
          {choice.parameters.empty() ? name : name + "/" + choice.parameters, "", choice.standard,
           [drive, add_steps = std::move(choice.add_steps)](Plan& plan, const Request& request) {
             drive(plan, request, add_steps);
           }});
    }
  }
  return candidates;
}

// A job that is a descriptor and a request, and the task of an operation whose families take it.
template <class Op>
struct PlainJob {
  Op op;
  Request request;
};

// For families that serve every direction.
template <class Op>
struct Directed : Op {
  Direction direction;
};

template <class Op>
Task plain_task(const Op& op, Index batch, Index flops, decltype(Task::tensors) tensors,
                std::vector<Family<PlainJob<Op>>> families) {
  Task task;
  task.batch = batch;
  task.flops = static_cast<double>(flops);
  task.tensors = std::move(tensors);
  task.candidates = [op, batch, families = std::move(families)](const Target& target) {
    return enlist(families, {op, {batch}}, target,
                  [op](Plan& plan, const Request& request, const auto& add_steps) {
                    add_steps(plan, {op, request});
                  });
  };
  return task;
}

}  // namespace kernpick::detail
