// Loss scaling keeps float16 gradients in range, as PyTorch's GradScaler does, and never waits for
// the device. In each step, the loss's Backward multiplies by `loss_scale`; FindOverflow looks at
// the gradients; the optimiser divides them, or skips its step; and UpdateLossScale ends the step.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iosfwd>

#include <kernpick/buffer.hpp>
#include <kernpick/data_type.hpp>
#include <kernpick/interfaces.hpp>

namespace kernpick {

// Sets `overflow` to 1 if any of `size` gradients is infinite or NaN, and else leaves it as it is.
struct KERNPICK_API FindOverflow {
  std::int64_t size = 0;
  DataType type = DataType::float32;

  struct ForwardArgs {
    Memory grad_weights{};
    Memory overflow{};  // one float
  };

  bool operator==(const FindOverflow&) const = default;
  static const detail::Signature& signature();
};

// After an overflow, multiplies the scale by `backoff`; and after `interval` steps in a row without
// one, by `growth`. Then sets `overflow` to 0 for the next step.
struct KERNPICK_API UpdateLossScale {
  float growth = 2;
  float backoff = 0.5F;
  std::int64_t interval = 2000;

  // Each is one float. All but the scale start as 0.
  struct ForwardArgs {
    Memory overflow{};
    Memory loss_scale{};
    Memory clean_steps{};  // since the scale last changed
    Memory steps_taken{};  // that were not skipped, for Adam; may be null
  };

  bool operator==(const UpdateLossScale&) const = default;
  static const detail::Signature& signature();
};

KERNPICK_API std::ostream& operator<<(std::ostream& out, const FindOverflow& op);
KERNPICK_API std::ostream& operator<<(std::ostream& out, const UpdateLossScale& op);

}  // namespace kernpick
