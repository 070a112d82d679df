#pragma once

#include <cstddef>
#include <cstdint>
#include <iosfwd>

#include <kernpick/buffer.hpp>
#include <kernpick/data_type.hpp>
#include <kernpick/interfaces.hpp>

namespace kernpick {

namespace detail {
// Stands for a rate that was left out, which is refused. 0 cannot, since warm-ups start there; this
// is as good as 0 in arithmetic, and no schedule arrives at it.
inline constexpr float no_learning_rate = -0x1.55p-140F;
}  // namespace detail

// Each of these is one step over a flat buffer of `size` parameters, run as Forward<Op>. The
// weights and the state that follows them have weights_bytes(), and the state starts as zeros.
// Below, g is grad_weights + weight_decay * weights, and the result is what the weights lose for
// each unit of the learning rate.
//
// `type` is that of grad_weights. If it has 16 bits, `rounded_weights` receives the new weights in
// that type, unless it is null. With `loss_scaling`, grad_weights is first divided by `loss_scale`,
// and the step changes nothing unless `overflow` is 0. Each is one float: see loss_scaling.hpp.

// velocity = momentum * velocity + g. The result is velocity, or g + momentum * velocity with
// Nesterov's momentum.
struct KERNPICK_API Sgd {
  std::int64_t size = 0;
  float momentum = 0;
  float weight_decay = 0;
  bool nesterov = false;
  DataType type = DataType::float32;
  bool loss_scaling = false;

  struct ForwardArgs {
    Memory grad_weights{};
    Memory weights{};
    Memory velocity{};  // not needed without momentum
    float learning_rate = detail::no_learning_rate;
    Memory rounded_weights{};
    Memory loss_scale{};
    Memory overflow{};
  };

  [[nodiscard]] std::int64_t output_size() const { return size; }
  [[nodiscard]] std::size_t weights_bytes() const;

  bool operator==(const Sgd&) const = default;
  static const detail::Signature& signature();
};

// sum_of_squares += g^2. The result is g / (sqrt(sum_of_squares) + epsilon).
struct KERNPICK_API Adagrad {
  std::int64_t size = 0;
  float epsilon = 1e-10F;
  float weight_decay = 0;
  DataType type = DataType::float32;
  bool loss_scaling = false;

  struct ForwardArgs {
    Memory grad_weights{};
    Memory weights{};
    Memory sum_of_squares{};
    float learning_rate = detail::no_learning_rate;
    Memory rounded_weights{};
    Memory loss_scale{};
    Memory overflow{};
  };

  [[nodiscard]] std::int64_t output_size() const { return size; }
  [[nodiscard]] std::size_t weights_bytes() const;

  bool operator==(const Adagrad&) const = default;
  static const detail::Signature& signature();
};

// mean_square = alpha * mean_square + (1 - alpha) * g^2. The result is
// velocity = momentum * velocity + g / (sqrt(mean_square) + epsilon).
struct KERNPICK_API RmsProp {
  std::int64_t size = 0;
  float alpha = 0.99F;
  float epsilon = 1e-8F;
  float momentum = 0;
  float weight_decay = 0;
  DataType type = DataType::float32;
  bool loss_scaling = false;

  struct ForwardArgs {
    Memory grad_weights{};
    Memory weights{};
    Memory mean_square{};
    Memory velocity{};  // not needed without momentum
    float learning_rate = detail::no_learning_rate;
    Memory rounded_weights{};
    Memory loss_scale{};
    Memory overflow{};
  };

  [[nodiscard]] std::int64_t output_size() const { return size; }
  [[nodiscard]] std::size_t weights_bytes() const;

  bool operator==(const RmsProp&) const = default;
  static const detail::Signature& signature();
};

// The result is g * sqrt(mean_square_change + epsilon) / sqrt(mean_square + epsilon). The two are
// running means, with weight rho for the past, of the earlier results' squares and of g^2.
struct KERNPICK_API Adadelta {
  std::int64_t size = 0;
  float rho = 0.9F;
  float epsilon = 1e-6F;
  float weight_decay = 0;
  DataType type = DataType::float32;
  bool loss_scaling = false;

  struct ForwardArgs {
    Memory grad_weights{};
    Memory weights{};
    Memory mean_square{};
    Memory mean_square_change{};
    float learning_rate = detail::no_learning_rate;
    Memory rounded_weights{};
    Memory loss_scale{};
    Memory overflow{};
  };

  [[nodiscard]] std::int64_t output_size() const { return size; }
  [[nodiscard]] std::size_t weights_bytes() const;

  bool operator==(const Adadelta&) const = default;
  static const detail::Signature& signature();
};

// The result is mean / (sqrt(mean_square) + epsilon). The two are running means of g and g^2, with
// weights beta1 and beta2 for the past, and are corrected for their start at zero.
struct KERNPICK_API Adam {
  std::int64_t size = 0;
  float beta1 = 0.9F;
  float beta2 = 0.999F;
  float epsilon = 1e-8F;
  float weight_decay = 0;
  DataType type = DataType::float32;
  bool loss_scaling = false;
  // With loss scaling: the weights are so many equal parts, each of a multiple of 16 elements and
  // with its own count of steps.
  std::int64_t parts = 1;

  struct ForwardArgs {
    Memory grad_weights{};
    Memory weights{};
    Memory mean{};
    Memory mean_square{};
    float learning_rate = detail::no_learning_rate;
    std::int64_t step = 0;  // this one's number, from 1
    Memory rounded_weights{};
    Memory loss_scale{};
    Memory overflow{};
    // With loss scaling, in place of `step`: the steps before this, as a float for each part.
    Memory steps_taken{};
  };

  [[nodiscard]] std::int64_t output_size() const { return size; }
  [[nodiscard]] std::size_t weights_bytes() const;

  bool operator==(const Adam&) const = default;
  static const detail::Signature& signature();
};

// Adam, but g is grad_weights alone, and weight_decay * weights is added to the result.
struct KERNPICK_API AdamW {
  std::int64_t size = 0;
  float beta1 = 0.9F;
  float beta2 = 0.999F;
  float epsilon = 1e-8F;
  float weight_decay = 0.01F;
  DataType type = DataType::float32;
  bool loss_scaling = false;
  std::int64_t parts = 1;

  using ForwardArgs = Adam::ForwardArgs;

  [[nodiscard]] std::int64_t output_size() const { return size; }
  [[nodiscard]] std::size_t weights_bytes() const;

  bool operator==(const AdamW&) const = default;
  static const detail::Signature& signature();
};

KERNPICK_API std::ostream& operator<<(std::ostream& out, const Sgd& op);
KERNPICK_API std::ostream& operator<<(std::ostream& out, const Adagrad& op);
KERNPICK_API std::ostream& operator<<(std::ostream& out, const RmsProp& op);
KERNPICK_API std::ostream& operator<<(std::ostream& out, const Adadelta& op);
KERNPICK_API std::ostream& operator<<(std::ostream& out, const Adam& op);
KERNPICK_API std::ostream& operator<<(std::ostream& out, const AdamW& op);

}  // namespace kernpick
