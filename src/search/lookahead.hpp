#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <vector>

#include "search/pick_table.hpp"
#include "search/runner.hpp"

namespace kernpick::detail {

// A problem that is likely to be searched. Its programs are wanted for as long as this is held.
struct Expected {
  Task task;
  std::shared_ptr<Builds> builds{};
};

// Has the programs of layers that exist, but have not run, compiled ahead of their searches. Any
// thread may call it.
class Lookahead {
 public:
  Lookahead(const Settings& settings, Runner& runner, PickTable& picks)
      : settings_(settings), runner_(runner), picks_(picks) {}

  // Builds nothing yet, so that a warm start does not pay for it.
  std::shared_ptr<Expected> expect(const Task& task);

  // For all that have come since the last call, and have no pick.
  void start_builds();

  // The task's standard list. Those come first that need the fewest programs beyond what earlier
  // guesses need, and the reference stays last. If each needs some, one of the thorough list that
  // needs none may come before them.
  std::vector<Candidate> quickest_to_build(const Task& task);

 private:
  std::vector<Candidate> needed_first(const Task& task);
  std::size_t programs_lacking(const Task& task, const Candidate& candidate);
  std::optional<Candidate> variation_that_is_built(const Task& task,
                                                   const std::vector<Candidate>& standard);

  const Settings& settings_;
  Runner& runner_;
  PickTable& picks_;
  std::mutex mutex_;
  std::vector<std::weak_ptr<Expected>> not_started_;
  std::set<Program> of_guesses_;
};

// All that a guess among them builds, unless it is wrong: the first usable one, if there is any.
std::vector<Candidate> first_usable(const std::vector<Candidate>& candidates);

}  // namespace kernpick::detail
