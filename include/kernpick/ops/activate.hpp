#pragma once

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <optional>

#include <kernpick/activation.hpp>
#include <kernpick/buffer.hpp>
#include <kernpick/data_type.hpp>
#include <kernpick/interfaces.hpp>

namespace kernpick {

// An activation as a layer of its own. All tensors are [batch][size]. It may run in place: what a
// call writes may be exactly any tensor that it reads.
struct KERNPICK_API Activate {
  std::int64_t batch = 0;
  std::int64_t size = 0;
  Activation activation{};
  DataType type = DataType::float32;

  struct ForwardArgs {
    Memory input{};
    Memory output{};
    std::optional<std::int64_t> batch{};
    bool accumulate = false;
  };

  struct BackwardArgs {
    Memory grad_output{};
    Memory input{};  // for GELU, SiLU and hard swish
    Memory grad_input{};
    Memory output{};  // for the others
    std::optional<std::int64_t> batch{};
    bool accumulate = false;
  };

  [[nodiscard]] std::int64_t output_size() const { return size; }

  // These throw if the descriptor is not valid.
  [[nodiscard]] std::size_t input_bytes() const;
  [[nodiscard]] std::size_t output_bytes() const;

  bool operator==(const Activate&) const = default;
  static const detail::Signature& signature();
};

KERNPICK_API std::ostream& operator<<(std::ostream& out, const Activate& op);

}  // namespace kernpick
