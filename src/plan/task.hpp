// A Task is one direction of one descriptor, with the operation's types erased: all that the
// runtime and the search know of it.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "plan/plan.hpp"

namespace kernpick::detail {

enum class Direction { forward, backward, backprop_weights };

// What may differ between two calls of one layer and changes the plan.
struct Request {
  Index batch = 0;
  bool accumulate = false;

  bool operator==(const Request&) const = default;
};

// A trial fills a tensor uniformly from [low, high).
struct Values {
  float low = -1;
  float high = 1;
  bool integers = false;
};

// A result is right within absolute + relative * |expected|.
struct Tolerance {
  double absolute = 0;
  double relative = 0;
};

struct Tensor {
  enum class Use {
    read,
    written,
    updated,    // state, read and written by every call
    ignored,    // this descriptor does not need it
    forbidden,  // passing it shows that the descriptor is not what the caller meant
  };

  std::string_view name;
  Use use = Use::read;
  Index elements = 0;
  Tolerance tolerance{};
  Values values{};
  bool in_place = false;  // it may be exactly a tensor that is read

  [[nodiscard]] bool is_result() const { return use == Use::written || use == Use::updated; }
  [[nodiscard]] bool is_used() const { return use == Use::read || is_result(); }
};

inline constexpr std::string_view reference_name = "reference";

struct Candidate {
  std::string name;      // "family" or "family/parameters"
  std::string declined;  // why it cannot be used; empty if it can
  bool standard = true;  // else only a thorough search lists it
  std::function<void(Plan&, const Request&)> add_steps;

  [[nodiscard]] std::string_view family() const {
    return std::string_view{name}.substr(0, name.find('/'));
  }
};

struct Task {
  std::string text;
  std::string text_without_batch;
  Index batch = 0;  // 0: calls take neither a batch nor `accumulate`
  double flops = 0;
  std::vector<float> trial_scalars{};
  // In the order of the call's slots. Throws if the batch makes the descriptor invalid.
  std::function<std::vector<Tensor>(Index batch, Precision)> tensors;
  // Every family's whole parameter space, best guess first; the reference is last.
  std::function<std::vector<Candidate>(const Target&)> candidates;
};

// The candidate's plan for one call. A batch below the task's gets no more scratch than the task's
// own, so that it never allocates.
Plan plan_call(const Task& task, const Candidate& candidate, const Target& target,
               const Request& request);

// The floats of scratch that serve every call up to the task's batch.
Index scratch_needed(const Task& task, const Candidate& candidate, const Target& target);

}  // namespace kernpick::detail
