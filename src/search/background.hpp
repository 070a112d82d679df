#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "search/runner.hpp"
#include "search/selection.hpp"
#include "search/settings.hpp"
#include "search/turns.hpp"

namespace kernpick::detail {

// A search that goes on between the caller's calls. Layers with the same problem share one.
struct Pending {
  Selection provisional;
  std::shared_ptr<Builds> builds;
  std::function<std::optional<Selection>()> step;  // gives the winner once there is one
  std::atomic<std::int64_t> calls = 1;             // that its layers have made
  std::atomic<bool> is_over = false;
  std::optional<Selection> winner{};  // read it once `is_over`; there is none if the search failed
};

// Roughly, a call's time in units of one operation. Devices do some tens while they move a byte.
inline double cost_of_a_call(const Report& report) { return report.flops + 20 * report.bytes; }

// The pending searches of a context. They run on the caller's threads, in turns between its calls.
class Background {
 public:
  // A turn ends with the first step that takes it past this. The caller then has the device for
  // half as long as the turn took.
  static constexpr Seconds turn_length = std::chrono::milliseconds{100};

  Background(const Settings& settings, Runner& runner, Turns& turns)
      : settings_(settings), runner_(runner), turns_(turns) {}

  // These need the turn.
  [[nodiscard]] std::shared_ptr<Pending> find(const std::string& problem) const;
  void add(std::shared_ptr<Pending> pending);
  // Keeps turns out of a network's first step, in which one first call follows another.
  void postpone_turn() { next_turn_ = settings_.clock() + turn_length / 2; }

  // Returns at once unless a turn is due, and a search has its programs. Only a fault of the device
  // makes it throw.
  void give_turn();
  void finish_all(const std::function<bool()>& go_on = {});

  [[nodiscard]] std::size_t count() const { return count_; }

 private:
  [[nodiscard]] std::shared_ptr<Pending> next_search() const;
  [[nodiscard]] bool can_advance(const std::shared_ptr<Pending>& pending) const;
  void advance(const std::shared_ptr<Pending>& pending);

  const Settings& settings_;
  Runner& runner_;
  Turns& turns_;
  std::vector<std::shared_ptr<Pending>> pending_;
  std::shared_ptr<Pending> begun_;  // it ends first, so that only one holds a trial's buffers
  std::atomic<std::size_t> count_ = 0;
  std::atomic<Seconds> next_turn_{};
};

}  // namespace kernpick::detail
