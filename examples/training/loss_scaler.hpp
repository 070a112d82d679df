#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include <kernpick/kernpick.hpp>

namespace training {

// Keeps float16 gradients in range: the loss is multiplied by a scale, which falls when a gradient
// overflows and rises while none does. It all happens on the device.
class LossScaler {
 public:
  LossScaler(const kernpick::Context& context, std::int64_t parameters)
      : scale_(context, std::array{65536.0F}),
        overflow_(context, sizeof(float)),
        clean_steps_(context, sizeof(float)),
        find_(context, {.size = parameters}),
        update_(context, {}) {}

  [[nodiscard]] kernpick::Memory scale() const { return scale_; }

  // The optimiser's step is skipped if a gradient has overflowed.
  void step(kernpick::Forward<kernpick::Sgd>& optimiser, kernpick::Sgd::ForwardArgs args) {
    find_.run({.grad_weights = args.grad_weights, .overflow = overflow_});
    args.loss_scale = scale_;
    args.overflow = overflow_;
    optimiser.run(args);
    update_.run({.overflow = overflow_, .loss_scale = scale_, .clean_steps = clean_steps_});
  }

  [[nodiscard]] std::array<kernpick::Report, 2> reports() const {
    return {find_.report(), update_.report()};
  }

 private:
  kernpick::Buffer scale_;
  kernpick::Buffer overflow_;
  kernpick::Buffer clean_steps_;
  kernpick::Auto<kernpick::Forward<kernpick::FindOverflow>> find_;
  kernpick::Auto<kernpick::Forward<kernpick::UpdateLossScale>> update_;
};

}  // namespace training
