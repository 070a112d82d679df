#pragma once

#include <cstdint>
#include <iosfwd>

#include <kernpick/buffer.hpp>
#include <kernpick/interfaces.hpp>
#include <kernpick/strided.hpp>

namespace kernpick {

// The indices that sort each line along one axis; Gather then gives the elements in that order.
// Equal elements keep their order, and NaN counts as the largest.
struct KERNPICK_API Sort {
  Strided input{};
  std::int64_t axis = -1;
  bool descending = false;
  Strided indices{};  // int64 unless they are told to be int32
  DataType type = DataType::float32;

  struct ForwardArgs {
    Memory input{};
    Memory indices{};
  };

  bool operator==(const Sort&) const = default;
  static const detail::Signature& signature();
};

KERNPICK_API std::ostream& operator<<(std::ostream& out, const Sort& op);

}  // namespace kernpick
