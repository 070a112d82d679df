#pragma once

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <optional>

#include <kernpick/activation.hpp>
#include <kernpick/data_type.hpp>
#include <kernpick/interfaces.hpp>
#include <kernpick/ops/weighted_args.hpp>

namespace kernpick {

// output = activation(input * transposed weights + bias). Never in place.
//   input [batch][inputs], weights [outputs][inputs], output [batch][outputs]
struct KERNPICK_API Dense {
  std::int64_t batch = 0;
  std::int64_t inputs = 0;
  std::int64_t outputs = 0;
  bool bias = false;
  Activation activation{};
  DataType type = DataType::float32;
  std::optional<DataType> weights_type{};  // also of the bias and gradients: float32, or `type`
  bool pre_activation = false;  // Forward keeps it, for the gradient of GELU, SiLU or hard swish

  using ForwardArgs = detail::WeightedForwardArgs;
  using BackwardArgs = detail::WeightedBackwardArgs;
  using BackpropWeightsArgs = detail::WeightedBackpropWeightsArgs;

  [[nodiscard]] std::int64_t output_size() const { return outputs; }

  // These throw if the descriptor is not valid.
  [[nodiscard]] std::size_t input_bytes() const;
  [[nodiscard]] std::size_t weights_bytes() const;
  [[nodiscard]] std::size_t bias_bytes() const;  // 0 without a bias
  [[nodiscard]] std::size_t output_bytes() const;

  bool operator==(const Dense&) const = default;
  static const detail::Signature& signature();
};

KERNPICK_API std::ostream& operator<<(std::ostream& out, const Dense& op);

}  // namespace kernpick
