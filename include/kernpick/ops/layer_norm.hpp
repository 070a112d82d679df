#pragma once

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <optional>

#include <kernpick/buffer.hpp>
#include <kernpick/data_type.hpp>
#include <kernpick/interfaces.hpp>

namespace kernpick {

// output = (input - mean) / sqrt(variance + epsilon) * weights + bias, with the mean and variance
// of each row. `output` and `grad_input` may be exactly a tensor that the call reads.
//   input, output [batch][size]; weights, bias [size]; saved_mean, saved_inverse_std [batch]
// Null weights count as 1, and a null bias as 0.
struct KERNPICK_API LayerNorm {
  std::int64_t batch = 0;
  std::int64_t size = 0;
  float epsilon = 1e-5F;
  DataType type = DataType::float32;  // weights and statistics are float32 whatever it is
  bool saves_statistics = false;      // Forward writes them, and the gradients read them

  struct ForwardArgs {
    Memory input{};
    Memory weights{};
    Memory bias{};
    Memory output{};
    std::optional<std::int64_t> batch{};
    bool accumulate = false;
    Memory saved_mean{};
    Memory saved_inverse_std{};
  };

  // Needs no forward call before it, unless it takes the saved statistics.
  struct BackwardArgs {
    Memory grad_output{};
    Memory input{};
    Memory weights{};
    Memory grad_input{};
    Memory grad_weights{};  // these two come from the same pass, each unless it is null
    Memory grad_bias{};
    std::optional<std::int64_t> batch{};
    bool accumulate = false;
    Memory saved_mean{};
    Memory saved_inverse_std{};
  };

  struct BackpropWeightsArgs {
    Memory input{};
    Memory grad_output{};
    Memory grad_weights{};
    Memory grad_bias{};
    std::optional<std::int64_t> batch{};
    bool accumulate = false;
    Memory saved_mean{};
    Memory saved_inverse_std{};
  };

  [[nodiscard]] std::int64_t output_size() const { return size; }

  // These throw if the descriptor is not valid.
  [[nodiscard]] std::size_t input_bytes() const;
  [[nodiscard]] std::size_t output_bytes() const;
  [[nodiscard]] std::size_t weights_bytes() const;
  [[nodiscard]] std::size_t bias_bytes() const;

  bool operator==(const LayerNorm&) const = default;
  static const detail::Signature& signature();
};

KERNPICK_API std::ostream& operator<<(std::ostream& out, const LayerNorm& op);

}  // namespace kernpick
