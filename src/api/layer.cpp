#include "api/layer.hpp"

#include <algorithm>
#include <sstream>

#include "runtime/validate.hpp"
#include "search/candidates.hpp"

namespace kernpick::detail {

Layer::Layer(std::shared_ptr<ContextState> context, Task task)
    : context_(std::move(context)), task_(std::move(task)) {
  if (!is_forked()) expected_ = context_->tuner.lookahead().expect(task_);
}

void Layer::add(const std::string& name, std::function<void(const Call&)> run) {
  const std::scoped_lock lock{mutex_};
  naming(task_.text, [&] {
    if (selection_)
      refuse("add(\"{}\") comes after the search; call it before the first run", name);
    if (!run) refuse("add(\"{}\") is given a null candidate", name);
    if (name.empty() || std::ranges::count(own_candidates_, name, &Candidate::name) > 0 ||
        find_candidate(task_, context_->target, name)) {
      refuse("add(\"{}\") needs a name that no other candidate has", name);
    }
    own_candidates_.push_back({.name = name, .run_own = std::move(run)});
  });
}

void Layer::fix(const std::string& name) {
  expected_.reset();
  selection_ = naming(task_.text, [&] { return context_->tuner.select_by_name(task_, name); });
}

void Layer::prepare(const Wishes& wishes) {
  require_not_forked();
  naming(task_.text, [&] { select_once(wishes); });
}

void Layer::run(const Call& call) {
  require_not_forked();
  std::unique_lock lock{mutex_};
  naming(task_.text, [&] {
    const Request request = task_.request_of(call, context_->target.device);
    follow_pending_search();
    Prepared* prepared = &prepared_for(request);
    const std::vector<Tensor>& tensors = prepared->tensors;
    for (auto number = call.scalars.begin(); const Scalar& scalar : task_.arguments->scalars) {
      const auto on_device = std::ranges::find(tensors, scalar.replaced_by, &Tensor::name);
      const bool is_replaced = on_device != tensors.end() && on_device->is_used();
      if (scalar.require_valid != nullptr && !is_replaced) scalar.require_valid(*number);
      ++number;
    }
    validate(call, tensors, context_->queue.context());
    context_->wide_uploads.check(call, tensors);
    if (task_.is_empty(request)) return run_empty(call, tensors);
    const bool is_first = !selection_;
    while (!selection_) {
      lock.unlock();
      select_once({});
      lock.lock();
      prepared = &prepared_for(request);  // other threads may have dropped it
    }
    enqueue(call, *prepared);
    lock.unlock();
    if (!is_first) context_->tuner.background().give_turn();
  });
}

void Layer::enqueue(const Call& call, Prepared& prepared) {
  if (selection_->pending) ++selection_->pending->calls;
  const Candidate& candidate = selection_->candidate;
  if (!candidate.is_built_in()) return candidate.run_own(call);
  if (!prepared.plan) {
    prepared.plan = context_->runtime.programs.link(
        plan_call(task_, candidate, context_->target, prepared.request));
  }
  context_->queue.run(*prepared.plan, call);
}

// Changes to the winner. If there is none, the layer is left with no pick.
void Layer::follow_pending_search() {
  if (!selection_ || !selection_->pending || !selection_->pending->is_over) return;
  const std::shared_ptr<Pending> over = selection_->pending;
  selection_.reset();
  prepared_.clear();
  has_failed_in_background_ = !over->winner;
  if (over->winner) adopt(*over->winner);
}

// A sum of no terms is 0, and a mean of none is NaN.
void Layer::run_empty(const Call& call, std::span<const Tensor> tensors) const {
  for (std::size_t slot = 0; slot < tensors.size(); ++slot) {
    const Tensor& tensor = tensors[slot];
    if (!tensor.is_result() || (call.accumulate && tensor.if_empty == 0)) continue;
    context_->queue.clear(call.tensors[slot], tensor.bytes(), tensor.if_empty);
  }
}

Report Layer::report() const {
  const std::scoped_lock lock{mutex_};
  Report report;
  if (selection_) {
    const Pending* pending = selection_->pending.get();
    report = pending != nullptr && pending->is_over && pending->winner ? pending->winner->report
                                                                       : selection_->report;
  } else {
    std::vector<Candidate> candidates = list_candidates(task_, context_->target, context_->search);
    candidates.insert(candidates.begin(), own_candidates_.begin(), own_candidates_.end());
    report = blank_report(task_, context_->target, candidates);
  }
  report.limits = context_->limits(false);
  return report;
}

void Layer::select_once(Wishes wishes) {
  const auto is_selected = [&] {
    const std::scoped_lock lock{mutex_};
    wishes.own = own_candidates_;
    wishes.is_final = wishes.is_final || has_failed_in_background_;
    return selection_.has_value();
  };
  if (is_selected()) return;
  Tuner& tuner = context_->tuner;
  if (auto known = wishes.own.empty() ? tuner.reuse_known_pick(task_, wishes) : std::nullopt)
    return adopt(std::move(*known));

  const Turn turn = tuner.take_turn();
  if (is_selected()) return;  // by a thread whose turn came first
  if (auto selection = tuner.select(task_, wishes)) adopt(std::move(*selection));
}

void Layer::adopt(Selection selection) {
  const std::scoped_lock lock{mutex_};
  if (selection_) return;
  selection_ = std::move(selection);
  own_candidates_.clear();
  expected_.reset();
  if (context_->log) context_->log((std::ostringstream{} << report()).str());
}

Layer::Prepared& Layer::prepared_for(const Request& request) {
  constexpr std::size_t most_kept = 8;
  const auto found = std::ranges::find(prepared_, request, &Prepared::request);
  if (found != prepared_.end()) return *found;
  Prepared fresh{request, tensors_of_call(task_, request, context_->target.precision)};
  if (task_.allowed(request) != request) refuse("{}", task_.objection(request));
  if (prepared_.size() == most_kept) prepared_.erase(prepared_.begin());
  return prepared_.emplace_back(std::move(fresh));
}

}  // namespace kernpick::detail
