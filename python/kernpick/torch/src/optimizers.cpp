// Fused optimisers and GradScaler. None waits for the device.
#include "bundles.hpp"
#include "kernels.hpp"

namespace kernpick::aten {
namespace {

// The library steps through flat float32 buffers. All is checked first, since the host would repeat
// a step that had begun.
void require_alike(const Tensors& weights, std::initializer_list<const Tensors*> others) {
  for (std::size_t i = 0; i < weights.size(); ++i) {
    require(weights[i].scalar_type() == at::kFloat && weights[i].is_non_overlapping_and_dense() &&
                weights[i].numel() > 0,
            "its weights are not dense float32");
    for (const Tensors* list : others)
      require(list->size() == weights.size() && (*list)[i].scalar_type() == at::kFloat &&
              lie_alike((*list)[i], weights[i]));
  }
}

struct Scaling {
  Scaling(const Tensor& given_scale, const Tensor& given_overflow, const Tensor& beside)
      : scale(given_scale.defined() ? given_scale : beside.new_ones({})),
        overflow(given_overflow.defined() ? given_overflow : beside.new_zeros({})) {}

  Tensor scale, overflow;
};

template <class Op>
void step_adam(const Tensors& weights, const Tensors& gradients, const Tensors& means,
               const Tensors& mean_squares, const Tensors& /*largest*/, const Tensors& steps,
               const Tensor& rate, float beta1, float beta2, float weight_decay, float epsilon,
               bool is_amsgrad, bool maximises, const Tensor& scale, const Tensor& overflow) {
  require(!is_amsgrad && !maximises, "it has amsgrad or maximize");
  require_alike(weights, {&gradients, &means, &mean_squares});
  require(steps.size() == weights.size() && std::ranges::all_of(steps, [](const Tensor& count) {
            return count.numel() == 1 && count.scalar_type() == at::kFloat;
          }));
  if (weights.empty()) return;
  const Scaling scaling{scale, overflow, weights.front()};
  const float learning_rate = rate.item().toFloat();
  for (const Bundle& bundle : bundles_of({weights}, Padding::to_equal_sizes)) {
    const Tensor weight = bundle.joined(weights), mean = bundle.joined(means),
                 mean_square = bundle.joined(mean_squares);
    run_on<Forward<Op>>(weight,
                        {.size = weight.numel(),
                         .beta1 = beta1,
                         .beta2 = beta2,
                         .epsilon = epsilon,
                         .weight_decay = weight_decay,
                         .loss_scaling = true,
                         .parts = std::ssize(bundle.places)},
                        {.grad_weights = memory(bundle.joined(gradients)),
                         .weights = memory(weight),
                         .mean = memory(mean),
                         .mean_square = memory(mean_square),
                         .learning_rate = learning_rate,
                         .loss_scale = memory(scaling.scale),
                         .overflow = memory(scaling.overflow),
                         .steps_taken = memory(bundle.unpadded().joined(steps) - 1)});
    bundle.split(weight, weights);
    bundle.split(mean, means);
    bundle.split(mean_square, mean_squares);
  }
}

void step_sgd(const Tensors& weights, const Tensors& gradients, const Tensors& velocities,
              float weight_decay, float momentum, const Tensor& rate, double dampening,
              bool is_nesterov, bool maximises, bool is_first_step, const Tensor& scale,
              const Tensor& overflow) {
  require(dampening == 0 && !maximises, "it has dampening or maximize");
  require_alike(weights, {&gradients, momentum == 0 ? &gradients : &velocities});
  if (weights.empty()) return;
  const Scaling scaling{scale, overflow, weights.front()};
  const float learning_rate = rate.item().toFloat();
  for (const Bundle& bundle : bundles_of({weights})) {
    const Tensor weight = bundle.joined(weights),
                 velocity = momentum == 0 ? Tensor{} : bundle.joined(velocities);
    if (velocity.defined() && is_first_step) velocity.zero_();
    run_on<Forward<Sgd>>(weight,
                         {.size = weight.numel(),
                          .momentum = momentum,
                          .weight_decay = weight_decay,
                          .nesterov = is_nesterov,
                          .loss_scaling = true},
                         {.grad_weights = memory(bundle.joined(gradients)),
                          .weights = memory(weight),
                          .velocity = memory(velocity),
                          .learning_rate = learning_rate,
                          .loss_scale = memory(scaling.scale),
                          .overflow = memory(scaling.overflow)});
    bundle.split(weight, weights);
    if (velocity.defined()) bundle.split(velocity, velocities);
  }
}

void unscale(const Tensors& gradients, const Tensor& overflow, const Tensor& inverse_scale) {
  for (const Bundle& bundle : bundles_of({gradients})) {
    const Tensor gradient = bundle.joined(gradients);
    if (gradient.numel() == 0) continue;
    const Tensor dense = without_gaps(gradient);
    run_on<Forward<FindOverflow>>(dense, {.size = dense.numel(), .type = layer_type({dense})},
                                  {.grad_weights = memory(dense), .overflow = memory(overflow)});
    gradient.mul_(inverse_scale.squeeze());
    bundle.split(gradient, gradients);
  }
}

Tensor update_scale(const Tensor& scale, const Tensor& good_steps, const Tensor& overflow,
                    double growth, double backoff, Index interval) {
  const Tensor has_overflowed = overflow.squeeze() != 0,
               in_a_row = (good_steps + 1).masked_fill(has_overflowed, 0),
               is_due = in_a_row == interval, grown = scale * growth;
  good_steps.copy_(in_a_row.masked_fill(is_due, 0));
  return at::where(has_overflowed, scale * backoff,
                   at::where(is_due.squeeze() & grown.isfinite(), grown, scale));
}

const Definitions optimizer_kernels{[] {
  define("_fused_adam_", step_adam<Adam>);
  define("_fused_adamw_", step_adam<AdamW>);
  define("_fused_sgd_", step_sgd);
  define("_amp_foreach_non_finite_check_and_unscale_",
         [](const Tensors& gradients, const Tensor& overflow, const Tensor& inverse_scale) {
           for (const Tensor& gradient : gradients) std::ignore = layer_type({gradient});
           unscale(gradients, overflow, inverse_scale);
         });
  define("_amp_update_scale_", update_scale);
}};

}  // namespace
}  // namespace kernpick::aten
