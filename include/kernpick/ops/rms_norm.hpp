#pragma once

#include <cstddef>
#include <cstdint>
#include <iosfwd>

#include <kernpick/buffer.hpp>
#include <kernpick/data_type.hpp>
#include <kernpick/interfaces.hpp>
#include <kernpick/ops/layer_norm.hpp>

namespace kernpick {

// output = input / sqrt(mean of the row's squares + epsilon) * weights + bias. It takes LayerNorm's
// tensors, but saves no statistics. The bias is usually left out.
struct KERNPICK_API RmsNorm {
  std::int64_t batch = 0;
  std::int64_t size = 0;
  float epsilon = 1e-6F;
  DataType type = DataType::float32;  // weights are float32 whatever it is

  using ForwardArgs = LayerNorm::ForwardArgs;
  using BackwardArgs = LayerNorm::BackwardArgs;
  using BackpropWeightsArgs = LayerNorm::BackpropWeightsArgs;

  // These throw if the descriptor is not valid.
  [[nodiscard]] std::size_t output_bytes() const;
  [[nodiscard]] std::size_t weights_bytes() const;

  bool operator==(const RmsNorm&) const = default;
  static const detail::Signature& signature();
};

KERNPICK_API std::ostream& operator<<(std::ostream& out, const RmsNorm& op);

}  // namespace kernpick
