#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <vector>

#include <kernpick/buffer.hpp>
#include <kernpick/data_type.hpp>
#include <kernpick/interfaces.hpp>

namespace kernpick {

// Lays dense tensors one after another in one launch, so that one call can serve many small ones.
// The backward pass takes the whole apart again. In C and Python the parts are part_0, part_1 and
// so on.
struct KERNPICK_API Concatenate {
  static constexpr std::size_t most_parts = 32;

  std::vector<std::int64_t> sizes{};  // the elements of each part
  std::int64_t padded_size = 0;       // zeros fill up each part that is shorter
  DataType type = DataType::float32;

  struct ForwardArgs {
    std::array<Memory, most_parts> parts{};
    Memory whole{};
  };
  using BackwardArgs = ForwardArgs;

  // Throws if the descriptor is not valid.
  [[nodiscard]] std::size_t whole_bytes() const;

  bool operator==(const Concatenate&) const = default;
  static const detail::Signature& signature();
};

KERNPICK_API std::ostream& operator<<(std::ostream& out, const Concatenate& op);

}  // namespace kernpick
