#include "search/background.hpp"

#include <algorithm>
#include <exception>
#include <utility>

namespace kernpick::detail {

std::shared_ptr<Pending> Background::find(const std::string& problem) const {
  const auto found = std::ranges::find_if(
      pending_, [&](const auto& each) { return each->provisional.report.problem == problem; });
  return found != pending_.end() ? *found : nullptr;
}

void Background::add(std::shared_ptr<Pending> pending) {
  pending_.push_back(std::move(pending));
  count_ = pending_.size();
}

void Background::give_turn() {
  if (count_ == 0 || settings_.clock() < next_turn_.load()) return;
  const Turn turn{turns_, std::try_to_lock};
  if (!turn) return;
  std::shared_ptr<Pending> next = next_search();
  if (!can_advance(next)) return postpone_turn();

  runner_.wait_until_idle();
  const Seconds start = settings_.clock();
  Seconds now = start;
  for (; can_advance(next) && now - start < turn_length; next = next_search()) {
    advance(next);
    now = settings_.clock();
  }
  next_turn_ = now + (now - start) / 2;
}

void Background::finish_all(const std::function<bool()>& go_on) {
  const Turn turn{turns_};
  if (turns_.is_nested()) refuse("wait_for_searches() is called from inside a search");
  if (count_ > 0) runner_.wait_until_idle();
  while (count_ > 0 && (!go_on || go_on())) advance(next_search());
}

// Of those that are ready, or else of all, the one whose layers have cost the most so far.
std::shared_ptr<Pending> Background::next_search() const {
  if (begun_ || pending_.empty()) return begun_;
  return std::ranges::max(pending_, {}, [&](const std::shared_ptr<Pending>& each) {
    return std::pair{each->builds->are_over(),
                     static_cast<double>(each->calls) * cost_of_a_call(each->provisional.report)};
  });
}

// Without making the caller wait for a compiler, or for a helper's start.
bool Background::can_advance(const std::shared_ptr<Pending>& pending) const {
  return pending && (pending == begun_ || pending->builds->are_over()) && runner_.is_quiet();
}

// If a search fails, its layers search for themselves, so that the error comes from their calls.
void Background::advance(const std::shared_ptr<Pending>& pending) {
  std::exception_ptr lost;
  begun_ = pending;
  try {
    pending->winner = pending->step();
    if (!pending->winner) return;
  } catch (const std::exception& problem) {
    const auto* error = dynamic_cast<const Error*>(&problem);
    if (error != nullptr && error->code() == ErrorCode::device_lost)
      lost = std::current_exception();
  }
  pending->step = nullptr;
  pending->builds.reset();
  pending->is_over = true;
  std::erase(pending_, pending);
  count_ = pending_.size();
  begun_.reset();
  if (lost) std::rethrow_exception(lost);
}

}  // namespace kernpick::detail
