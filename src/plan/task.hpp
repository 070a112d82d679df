// A Task is one direction of one descriptor, with the operation's types erased: all that the
// runtime and the search know of it.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include <kernpick/interfaces.hpp>

#include "plan/call.hpp"
#include "plan/candidate.hpp"

namespace kernpick::detail {

// What a pick belongs to. It leaves out the values that cannot change one, such as an epsilon.
struct PickKey {
  std::string layer;           // the problem's text, without its sizes
  std::vector<Index> sizes{};  // those that vary with the data: the batch, then image or sequence
};

struct Task {
  const Arguments* arguments = nullptr;
  std::string text;
  PickKey key;
  DataType type = DataType::float32;  // the descriptor's
  Index batch = 0;                    // 0: calls take neither a batch nor `accumulate`
  Index rows = 0;  // the first of the sizes that a call may shorten, if it has any
  double flops = 0;
  Sizes shorter_sizes{};  // for a search's second check
  // In the order of the call's slots. Throws if the request makes the descriptor invalid.
  std::function<std::vector<Tensor>(const Request&, Precision)> tensors;
  // If set: why a caller may not ask for this in training. Empty if there is no such reason.
  std::function<std::string_view(const Request&)> objection;
  // Every family's whole parameter space, best guess first; the reference is last.
  std::function<std::vector<Candidate>(const Target&)> candidates;
  // Those of one family, which is much quicker.
  std::function<std::vector<Candidate>(const Target&, std::string_view)> family;

  [[nodiscard]] Candidate reference(const Target& target) const {
    return family(target, reference_name).at(0);
  }
  // Whether a call has nothing to compute. It needs no plan.
  [[nodiscard]] bool is_empty(const Request& request) const {
    return batch > 0 && request.has_a_zero();
  }
  // What a call moves, with each tensor read or written once.
  [[nodiscard]] double bytes() const;
  // The same without the tensors that it reads only in part: no candidate can move less.
  [[nodiscard]] double least_bytes() const;
  [[nodiscard]] Request request_of(const Call& call, const Device& device) const;
  // Whether its usual plans need more scratch for a misaligned tensor.
  [[nodiscard]] bool copies_what_is_misaligned(const Target& target) const {
    return is_narrow(type) || target.precision == Precision::tf32;
  }

  // The request; in inference, if there is an objection to it.
  [[nodiscard]] Request allowed(Request request) const;
  // The length of the axis that a slice is cut from: the batch, or else the rows.
  [[nodiscard]] Index length() const { return batch > 1 || rows == 0 ? batch : rows; }
  // A call on the first `part` of that axis.
  [[nodiscard]] Request slice(Index part) const;
  // With no tensors yet. Its scalars are those of a trial's first check, or of a later one.
  [[nodiscard]] Call trial_call(const Request& request, bool is_later = false) const;
};

// The tensors of a caller's call. An empty one reads none, and writes those that have elements.
std::vector<Tensor> tensors_of_call(const Task& task, const Request& request, Precision precision);

// The candidate's plan for one call. One that is smaller than the task makes do with the task's
// scratch, so that it does not allocate.
Plan plan_call(const Task& task, const Candidate& candidate, const Target& target,
               const Request& request);

// Its plan for the task's own sizes. There is none if it cannot be used, is the user's, or has a
// fault, which its race will report.
std::optional<Plan> try_plan(const Task& task, const Candidate& candidate, const Target& target);

// The bytes of scratch that serve every aligned call up to the task's batch.
Index scratch_needed(const Task& task, const Candidate& candidate, const Target& target);

}  // namespace kernpick::detail
