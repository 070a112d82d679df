#pragma once

#include <memory>
#include <string>

#include "support/support.hpp"

namespace kernpick::test {

// Stops the context's clock, so that every candidate has zero time until the test moves it.
inline std::shared_ptr<Seconds> stop_clock(const Context& context) {
  auto now = std::make_shared<Seconds>();
  state_of(context).clock = [now] { return *now; };
  return now;
}

// Makes each call of a candidate seem to take `time_of(its row)`, of 2 ms or more. The leader is
// timed alone if no other is within 20% of it. Needs the zero-time rule off.
inline void script_times(const Context& context, std::function<Seconds(std::size_t)> time_of) {
  auto step = std::make_shared<Seconds>();
  state_of(context).on_progress = [step, time_of = std::move(time_of)](const Progress& progress) {
    *step = progress.index < progress.count ? time_of(progress.index) : Seconds{};
  };
  state_of(context).clock = [step, now = std::make_shared<Seconds>()] { return *now += *step; };
}

// A user's own candidate, which does what it is given.
template <class Interface>
class Custom final : public Interface {
 public:
  using Args = typename Interface::Args;
  explicit Custom(std::function<void(const Args&)> work) : work_(std::move(work)) {}
  void run(const Args& args) override { work_(args); }

 private:
  std::function<void(const Args&)> work_;
};

// A right candidate that calls `on_call` each time.
template <class Interface>
std::unique_ptr<Interface> right_candidate(
    const Context& context, const typename Interface::Descriptor& op,
    std::function<void()> on_call = [] {}) {
  auto right = std::make_shared<Fixed<Interface>>(context, op, "reference");
  return std::make_unique<Custom<Interface>>(
      [right, on_call = std::move(on_call)](const auto& args) {
        right->run(args);
        on_call();
      });
}

}  // namespace kernpick::test
