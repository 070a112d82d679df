#pragma once

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <optional>

#include <kernpick/buffer.hpp>
#include <kernpick/data_type.hpp>
#include <kernpick/interfaces.hpp>

namespace kernpick {

// output[i] = weights[indices[i]], for weights of [vocabulary][size] and an output of
// [batch][size]. An index that is out of range gives a row of zeros, and is reported by the next
// Context::finish() or read.
struct KERNPICK_API Embedding {
  std::int64_t batch = 0;
  std::int64_t vocabulary = 0;
  std::int64_t size = 0;
  std::optional<std::int64_t> padding_index{};  // a row that gets no gradient
  DataType type = DataType::float32;
  std::optional<DataType> weights_type{};
  DataType indices_type = DataType::int32;  // or int64

  struct ForwardArgs {
    Memory indices{};
    Memory weights{};
    Memory output{};
    std::optional<std::int64_t> batch{};
    bool accumulate = false;
  };

  struct BackpropWeightsArgs {
    Memory indices{};
    Memory grad_output{};
    Memory grad_weights{};
    std::optional<std::int64_t> batch{};
    bool accumulate = false;
  };

  // These throw if the descriptor is not valid.
  [[nodiscard]] std::size_t indices_bytes() const;
  [[nodiscard]] std::size_t weights_bytes() const;
  [[nodiscard]] std::size_t output_bytes() const;

  bool operator==(const Embedding&) const = default;
  static const detail::Signature& signature();
};

KERNPICK_API std::ostream& operator<<(std::ostream& out, const Embedding& op);

}  // namespace kernpick
