#include "api/kept_layers.hpp"

#include "api/layer.hpp"
#include "ops/operations.hpp"

namespace kernpick::detail {

std::shared_ptr<Layer> KeptLayers::find(const Signature& signature, Direction direction,
                                        const void* op) {
  require_not_forked();
  const PackedProblem problem{&signature, direction, signature.packed(op)};
  const std::scoped_lock lock{mutex_};
  if (const auto found = recent_.find(problem); found != recent_.end()) return found->second;

  // The context owns the layer, so the layer must not own the context.
  const std::shared_ptr<ContextState> borrowed{std::shared_ptr<void>{}, &context_};
  const auto old = older_.extract(problem);
  const auto layer =
      old ? old.mapped() : std::make_shared<Layer>(borrowed, signature.task(op, direction));
  if (!old && direction == Direction::forward) expect_gradients(signature, op);
  if (recent_.size() == capacity) older_ = std::exchange(recent_, {});
  return recent_[problem] = layer;
}

// Such callers cannot make their layers beforehand, and would compile one program after another.
void KeptLayers::expect_gradients(const Signature& signature, const void* op) {
  constexpr std::size_t most_kept = 256;
  if (!context_.searches_in_background() || context_.build_jobs == 0) return;
  for (const auto& [direction, arguments] : signature.arguments) {
    if (direction == Direction::forward) continue;
    try {
      gradients_.push_back(context_.tuner.lookahead().expect(signature.task(op, direction)));
    } catch (const Error&) {
      continue;  // this descriptor has no such gradient
    }
    if (gradients_.size() > most_kept) gradients_.pop_front();
  }
}

void KeptLayers::expect(const std::vector<std::string>& problems) {
  require_not_forked();
  const std::scoped_lock lock{mutex_};
  expected_.clear();
  for (const std::string& problem : problems)
    expected_.push_back(context_.tuner.lookahead().expect(parse_task(problem)));
}

}  // namespace kernpick::detail
