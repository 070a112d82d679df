#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "search/pick_table.hpp"
#include "search/race.hpp"
#include "search/selection.hpp"
#include "search/sharing.hpp"

namespace kernpick::detail {

// Turns earlier races into selections, and keeps new races for later. Any thread may call it.
class Picker {
 public:
  Picker(const Settings& settings, Runner& runner, Store* store)
      : settings_(settings), runner_(runner), store_(store), table_(settings, store) {}

  // The first known pick for these sizes that the options allow, and that still builds.
  std::optional<Selection> reuse(const Task& task, bool may_be_shared,
                                 const std::function<void(const std::string&)>& log);

  // The only candidate, if its kernels have been checked; or a near size's pick, if it is right
  // here. That runs a trial, so it needs the turn.
  std::optional<Selection> share(const Task& task);

  // All that the search lists, or fewer if another batch was raced. Then `note` says so.
  std::vector<Candidate> candidates_to_race(const Task& task, std::string& note);

  // Stores the race's pick, and tells the `report` whether that was done.
  void remember(const Task& task, Race& race, const std::string& note, Report& report);

  // Null if the cache is off.
  [[nodiscard]] std::unique_ptr<Quarantine> quarantine_for(const Task& task) const;

  PickTable& table() { return table_; }

 private:
  std::optional<Selection> take_only_candidate(const Task& task, const Candidate& candidate);
  std::optional<Selection> take_near_pick(const Task& task, const Candidate& candidate,
                                          const Pick& near);
  [[nodiscard]] Pick shared_pick(const Task& task, const Entry& entry, std::string note) const;
  [[nodiscard]] Pick pick_of(const Task& task, Report report,
                             std::vector<std::string> banned) const;
  std::string keep(const Task& task, const Candidate& candidate, Pick& pick,
                   const std::string& doubt);
  void use(const Task& task, const Candidate& candidate, const Pick& pick);

  const Settings& settings_;
  Runner& runner_;
  Store* store_;  // null if the cache is off
  PickTable table_;
  CheckedKernels checked_;
};

}  // namespace kernpick::detail
