// Losses, which PyTorch hands over in pieces that the strided operations serve.
#include <ATen/core/Reduction.h>

#include "kernels.hpp"

namespace kernpick::aten {
namespace {

Tensor reduced_loss(const Tensor& losses, Index reduction) {
  return reduction == at::Reduction::None  ? losses
         : reduction == at::Reduction::Sum ? losses.sum()
                                           : losses.mean();
}

Tensor loss_gradient(const Tensor& grad_output, const Tensor& slopes, Index reduction) {
  return slopes * (reduction == at::Reduction::Mean ? grad_output / slopes.numel() : grad_output);
}

struct Labels {
  Labels(const Tensor& scores, const Tensor& target, const Tensor& class_weights, Index ignored)
      : axis(scores.dim() == 1 ? 0 : 1) {
    require(scores.is_floating_point() && scores.dim() > 0 && scores.numel() > 0 &&
            target.scalar_type() == at::kLong && target.sizes() == scores.select(axis, 0).sizes());
    require(!class_weights.defined() ||
            (class_weights.dim() == 1 && class_weights.size(0) == scores.size(axis)));
    counts = target != ignored;
    // A gather would take a negative label from the end, so it is sent out of range.
    index = at::where(counts, target.masked_fill(target < 0, scores.size(axis)), 0).unsqueeze(axis);
    weights = class_weights.defined()
                  ? widened(class_weights).take(index.squeeze(axis)) * counts
                  : counts.to(at::promote_types(scores.scalar_type(), at::kFloat));
  }

  Index axis;
  Tensor counts, index, weights;
};

Values negative_log_likelihood(const Tensor& scores, const Tensor& target,
                               const Tensor& class_weights, Index reduction, Index ignored) {
  const Labels labels{scores, target, class_weights, ignored};
  const Tensor losses = at::where(labels.counts,
                                  scores.gather(labels.axis, labels.index).squeeze(labels.axis) *
                                      labels.weights.neg(),
                                  0),
               total = labels.weights.sum();
  const Tensor loss = reduction == at::Reduction::None  ? losses
                      : reduction == at::Reduction::Sum ? losses.sum()
                                                        : losses.sum() / total;
  return {loss.to(scores.scalar_type()),
          (reduction == at::Reduction::None && scores.dim() > 1 ? at::zeros_like(total) : total)
              .to(scores.scalar_type())};
}

// The total that was saved may have been rounded, or have overflowed in float16.
Tensor likelihood_gradient(const Tensor& grad_output, const Tensor& scores, const Tensor& target,
                           const Tensor& class_weights, Index reduction, Index ignored,
                           const Tensor& /*total*/) {
  const Labels labels{scores, target, class_weights, ignored};
  const Tensor scale =
      reduction == at::Reduction::Mean ? grad_output / labels.weights.sum() : grad_output;
  const Tensor slopes =
      at::where(labels.counts, labels.weights * scale.neg(), 0).to(scores.scalar_type());
  return scores.new_zeros(scores.sizes())
      .scatter_(labels.axis, labels.index, slopes.unsqueeze(labels.axis));
}

// A square up to the bend, and a straight line of that slope after it.
Tensor huber(const Tensor& difference, double bend) {
  const Tensor size = difference.abs();
  return at::where(size < bend, size * size / 2, (size - bend / 2) * bend);
}

const Definitions loss_kernels{[] {
  using X = const Tensor&;
  for (const std::string name : {"nll_loss", "nll_loss2d"}) {
    define(name + "_forward", negative_log_likelihood);
    define(name + "_backward", likelihood_gradient);
  }
  define("mse_loss", [](X input, X target, Index reduction) {
    return reduced_loss((input - target).square(), reduction);
  });
  define("mse_loss_backward", [](X grad_output, X input, X target, Index reduction) {
    return loss_gradient(grad_output * 2, input - target, reduction);
  });
  define("huber_loss", [](X input, X target, Index reduction, double bend) {
    return require(bend > 0), reduced_loss(huber(input - target, bend), reduction);
  });
  define("huber_loss_backward", [](X grad_output, X input, X target, Index reduction, double bend) {
    return loss_gradient(grad_output, (input - target).clamp(-bend, bend), reduction);
  });
  define("smooth_l1_loss", [](X input, X target, Index reduction, double bend) {
    require(bend >= 0);
    return reduced_loss(bend == 0 ? (input - target).abs() : huber(input - target, bend) / bend,
                        reduction);
  });
  define("smooth_l1_loss_backward", [](X grad_output, X input, X target, Index reduction,
                                       double bend) {
    return loss_gradient(
        grad_output, bend == 0 ? (input - target).sign() : ((input - target) / bend).clamp(-1, 1),
        reduction);
  });
  define("binary_cross_entropy", [](X input, X target, X weights, Index reduction) {
    const Tensor losses =
        (target - 1) * input.neg().log1p().clamp_min(-100) - target * input.log().clamp_min(-100);
    return reduced_loss(weights.defined() ? losses * weights : losses, reduction);
  });
  define("binary_cross_entropy_backward", [](X grad_output, X input, X target, X weights,
                                             Index reduction) {
    const Tensor slopes = (input - target) / (input * (1 - input)).clamp_min(1e-12);
    return loss_gradient(grad_output, weights.defined() ? slopes * weights : slopes, reduction);
  });
}};

}  // namespace
}  // namespace kernpick::aten
