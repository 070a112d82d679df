#pragma once

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <optional>

#include <kernpick/buffer.hpp>
#include <kernpick/data_type.hpp>
#include <kernpick/interfaces.hpp>

namespace kernpick {

// In training, zeroes each element of [batch][size] with the given probability and divides the
// rest by 1 - probability; in inference, copies. It may run in place.
// The mask depends on the seed and the element's index alone, on any device. Give each layer a
// new seed at each step, and Backward the seed that Forward had.
struct KERNPICK_API Dropout {
  std::int64_t batch = 0;
  std::int64_t size = 0;
  float probability = 0.5F;
  DataType type = DataType::float32;

  struct ForwardArgs {
    Memory input{};
    Memory output{};
    std::optional<std::int64_t> batch{};
    bool accumulate = false;
    std::uint64_t seed = 0;
    bool training = true;
  };

  struct BackwardArgs {
    Memory grad_output{};
    Memory grad_input{};
    std::optional<std::int64_t> batch{};
    bool accumulate = false;
    std::uint64_t seed = 0;
    bool training = true;
  };

  [[nodiscard]] std::int64_t output_size() const { return size; }

  // These throw if the descriptor is not valid.
  [[nodiscard]] std::size_t input_bytes() const;
  [[nodiscard]] std::size_t output_bytes() const;

  bool operator==(const Dropout&) const = default;
  static const detail::Signature& signature();
};

KERNPICK_API std::ostream& operator<<(std::ostream& out, const Dropout& op);

}  // namespace kernpick
