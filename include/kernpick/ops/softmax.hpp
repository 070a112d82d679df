#pragma once

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <optional>

#include <kernpick/buffer.hpp>
#include <kernpick/data_type.hpp>
#include <kernpick/interfaces.hpp>
#include <kernpick/size2d.hpp>

namespace kernpick {

// softmax(scale * input) along each row of [batch][rows][size]. Elements that are masked count for
// nothing and come out as 0, even if that is the whole row. With either mask, minus infinity
// counts as masked too. It may run in place.
struct KERNPICK_API Softmax {
  std::int64_t batch = 0;
  std::int64_t rows = 1;
  std::int64_t size = 0;
  float scale = 1;
  bool causal = false;   // row i sees the columns up to i
  bool lengths = false;  // each row sees as many columns as the call's `lengths` say
  DataType type = DataType::float32;
  bool log = false;  // gives the logarithms, and takes no mask

  struct ForwardArgs {
    Memory input{};
    Memory lengths{};  // [batch][rows] of std::int32_t, if the descriptor has them
    Memory output{};
    std::optional<std::int64_t> batch{};
    bool accumulate = false;
    std::optional<std::int64_t> rows{};  // for a shorter sequence: at most the descriptor's
    std::optional<std::int64_t> size{};
  };

  struct BackwardArgs {
    Memory grad_output{};
    Memory grad_input{};
    Memory output{};  // the forward result
    std::optional<std::int64_t> batch{};
    bool accumulate = false;
    std::optional<std::int64_t> rows{};
    std::optional<std::int64_t> size{};
  };

  [[nodiscard]] Size2d output_size() const { return {rows, size}; }

  // These throw if the descriptor is not valid.
  [[nodiscard]] std::size_t input_bytes() const;
  [[nodiscard]] std::size_t output_bytes() const;
  [[nodiscard]] std::size_t lengths_bytes() const;  // 0 without them

  bool operator==(const Softmax&) const = default;
  static const detail::Signature& signature();
};

KERNPICK_API std::ostream& operator<<(std::ostream& out, const Softmax& op);

}  // namespace kernpick
