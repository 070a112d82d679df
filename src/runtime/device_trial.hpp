#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "runtime/guarded.hpp"

namespace kernpick::detail {

// The tensors that a search runs its candidates on, and the reference's results for them.
class DeviceTrial final : public Trial {
 public:
  DeviceTrial(Runtime& runtime, const Task& task, Index slice);

  void compute_expected(const Conditions& conditions) override;
  void stage(const Candidate& candidate, const Conditions& conditions) override;
  void run(const Candidate& candidate, int calls) override;
  void run_empty(int calls) override;
  std::optional<std::string> inspect() override;
  void require_running() override {
    static_cast<void>(Guarded::inspect(runtime_, {{&slots_.front().actual}}));
  }

 private:
  struct Slot {
    std::size_t index;
    Guarded actual;
    std::optional<Guarded> expected;
  };
  // It is linked at its first run, since that may compile.
  struct Staged {
    Plan plan;
    std::optional<LinkedPlan> linked{};
  };

  void fill_tensors(const Conditions& conditions);
  void enqueue_reference(const Conditions& conditions);
  void fill_scratch(Index floats);

  Runtime& runtime_;
  const Task& task_;
  Candidate reference_;
  std::vector<Slot> slots_;
  std::vector<Tensor> tensors_;  // as they were last filled
  Call call_;
  std::optional<Guarded> scratch_;
  std::optional<Conditions> expected_for_;
  std::optional<Conditions> filled_for_;  // until a candidate runs
  std::map<std::string, Staged> staged_;  // by candidate
};

}  // namespace kernpick::detail
