#pragma once

#include <cstddef>
#include <cstdint>
#include <iosfwd>

#include <kernpick/buffer.hpp>
#include <kernpick/data_type.hpp>
#include <kernpick/interfaces.hpp>
#include <kernpick/ops/squared_loss.hpp>

namespace kernpick {

// loss = the mean of -target * log(sigmoid(input)) - (1 - target) * log(1 - sigmoid(input)) over
// all of [batch][size]. The inputs are logits. It takes SquaredLoss's tensors.
struct KERNPICK_API BinaryCrossEntropy {
  std::int64_t batch = 0;
  std::int64_t size = 0;
  DataType type = DataType::float32;  // the loss is float32 whatever it is
  bool loss_scaling = false;          // Backward takes `loss_scale`

  using ForwardArgs = SquaredLoss::ForwardArgs;
  using BackwardArgs = SquaredLoss::BackwardArgs;

  // These throw if the descriptor is not valid.
  [[nodiscard]] std::size_t input_bytes() const;
  [[nodiscard]] std::size_t loss_bytes() const;

  bool operator==(const BinaryCrossEntropy&) const = default;
  static const detail::Signature& signature();
};

KERNPICK_API std::ostream& operator<<(std::ostream& out, const BinaryCrossEntropy& op);

}  // namespace kernpick
