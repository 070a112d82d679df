// A device and a clock that do what a script says.
#pragma once

#include <map>
#include <set>
#include <utility>

#include "search/tuner.hpp"
#include "support/support.hpp"

namespace kernpick::test {

enum class Flaw {
  none,
  declined,
  planner,
  build,
  launch,
  wrong,
  wrong_when_accumulating,
  loses_device
};

struct Script {
  std::string name;
  Seconds time{};  // of a whole call, beyond that of an empty kernel
  Flaw flaw = Flaw::none;
  Seconds build_time{};
  std::string program = name;
  bool standard = true;
};

class Scripted : public testing::Test, public detail::Runner {
 protected:
  static constexpr Seconds launch = 10us;

  Scripted();

  // A layer with these candidates. One sample of its batch is a quick slice.
  detail::Task task_of(const std::vector<Script>& scripts, std::int64_t batch = 160,
                       const std::string& layer = "scripted", std::int64_t image = 1);

  // What a search has asked to have compiled ahead.
  struct Order final : detail::Builds {
    std::string layer;
    std::vector<std::string> candidates;
    double priority = 0;
    bool is_over = true;

    [[nodiscard]] bool are_over() const override { return is_over; }
  };

  detail::Settings settings;
  Seconds now{};
  Seconds reference_time{};          // for a whole call
  std::set<std::string> built, ran;  // the second without slices
  std::vector<std::string> events;  // the layer of each trial as it opens, and "idle" for each wait
  std::vector<std::weak_ptr<Order>> orders;
  Seconds callers_work{};   // that is still in the queue
  Seconds helpers_start{};  // that is still to come
  bool builds_end_at_once = true;
  bool has_room_for_whole_trial = true;
  std::function<void()> on_run = [] {};
  std::function<double(int earlier_bursts)> slowdown = [](int) { return 1.0; };

 private:
  class ScriptedTrial;

  std::shared_ptr<detail::Builds> build_ahead(const detail::Task& task,
                                              std::span<const detail::Candidate> candidates,
                                              double priority) override;
  void wait_until_idle() override;
  bool is_quiet() override { return helpers_start == Seconds{}; }
  void wait_until_quiet() override { now += std::exchange(helpers_start, {}); }
  void build(const detail::Task& task, const detail::Candidate& candidate) override;
  void save_programs(const detail::Task& /*task*/,
                     const detail::Candidate& /*candidate*/) override {}
  void reserve_scratch(const detail::Candidate& /*candidate*/) override {}
  std::unique_ptr<detail::Trial> open_trial(const detail::Task& task, detail::Index slice) override;

  std::map<std::string, Script> scripts_;
  std::set<std::string> families_;  // identities point into it
  int bursts_ = 0;
};

}  // namespace kernpick::test
