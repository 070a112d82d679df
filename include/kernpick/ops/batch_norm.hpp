#pragma once

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <optional>

#include <kernpick/activation.hpp>
#include <kernpick/buffer.hpp>
#include <kernpick/data_type.hpp>
#include <kernpick/interfaces.hpp>
#include <kernpick/size2d.hpp>

namespace kernpick {

// output = activation((input - mean) / sqrt(variance + epsilon) * weights + bias + residual), for
// each channel. Training takes the mean and variance from the batch, and inference the running
// ones. `output`, `grad_input` and `grad_residual` may be exactly a tensor that the call reads.
//   weights, bias, running_mean, running_variance, saved_mean, saved_inverse_std  [channels]
// Null weights count as 1, and a null bias as 0.
struct KERNPICK_API BatchNorm {
  std::int64_t batch = 0;
  std::int64_t channels = 0;
  Size2d input{1};
  float epsilon = 1e-5F;
  float momentum = 0.1F;              // the batch's share in the new running statistics
  DataType type = DataType::float32;  // weights and statistics are float32 whatever it is
  Layout layout = Layout::nchw;
  Activation activation{};  // any but GELU and SiLU, if there are to be gradients
  bool residual = false;
  bool saves_statistics = false;  // Forward writes them in training, and the gradients read them

  struct ForwardArgs {
    Memory input{};
    Memory weights{};
    Memory bias{};
    Memory running_mean{};  // training updates these two, unless both are null
    Memory running_variance{};
    Memory output{};
    std::optional<std::int64_t> batch{};
    bool accumulate = false;
    bool training = true;
    Memory residual{};  // if the descriptor has one
    Memory saved_mean{};
    Memory saved_inverse_std{};
  };

  // Needs no forward call before it, unless it takes `output` or the saved statistics.
  struct BackwardArgs {
    Memory grad_output{};
    Memory input{};
    Memory weights{};
    Memory running_mean{};  // for inference
    Memory running_variance{};
    Memory grad_input{};
    Memory grad_weights{};  // these two come from the same pass, each unless it is null
    Memory grad_bias{};
    std::optional<std::int64_t> batch{};
    bool accumulate = false;
    bool training = true;
    Memory output{};         // the forward result, if an activation is fused
    Memory grad_residual{};  // if the descriptor has a residual, unless it is null
    Memory saved_mean{};
    Memory saved_inverse_std{};
  };

  struct BackpropWeightsArgs {
    Memory input{};
    Memory grad_output{};
    Memory running_mean{};  // for inference
    Memory running_variance{};
    Memory grad_weights{};
    Memory grad_bias{};
    std::optional<std::int64_t> batch{};
    bool accumulate = false;
    bool training = true;
    Memory output{};  // the forward result, if an activation is fused
    Memory saved_mean{};
    Memory saved_inverse_std{};
  };

  [[nodiscard]] Size2d output_size() const { return input; }

  // These throw if the descriptor is not valid.
  [[nodiscard]] std::size_t input_bytes() const;
  [[nodiscard]] std::size_t output_bytes() const;
  [[nodiscard]] std::size_t weights_bytes() const;
  [[nodiscard]] std::size_t bias_bytes() const;

  bool operator==(const BatchNorm&) const = default;
  static const detail::Signature& signature();
};

KERNPICK_API std::ostream& operator<<(std::ostream& out, const BatchNorm& op);

}  // namespace kernpick
