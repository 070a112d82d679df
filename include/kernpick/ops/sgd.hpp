#pragma once

#include <cstddef>
#include <cstdint>
#include <iosfwd>

#include <kernpick/buffer.hpp>

namespace kernpick {

// One step of stochastic gradient descent over `size` parameters, as Forward<Sgd>:
//   velocity = momentum * velocity + grad_weights + weight_decay * weights
//   weights -= learning_rate * velocity
struct Sgd {
  std::int64_t size = 0;
  float momentum = 0;
  float weight_decay = 0;

  struct ForwardArgs {
    Memory grad_weights{};
    Memory weights{};
    Memory velocity{};  // zeros before the first step; not needed without momentum
    float learning_rate = 0;
  };

  [[nodiscard]] std::int64_t output_size() const { return size; }

  // Of each of the three tensors. Throws if the descriptor is not valid.
  [[nodiscard]] std::size_t weights_bytes() const;

  bool operator==(const Sgd&) const = default;
};

std::ostream& operator<<(std::ostream& out, const Sgd& op);

}  // namespace kernpick
