#pragma once

#include <cstdint>
#include <iosfwd>

#include <kernpick/buffer.hpp>
#include <kernpick/data_type.hpp>
#include <kernpick/interfaces.hpp>

namespace kernpick {

// Scales gradients by max_norm / (norm + 1e-6), if that is below 1. The norm is on the device, so
// nothing waits. Reduce gives it: the norm2 of each buffer of gradients, and then that of those.
struct KERNPICK_API ClipGradients {
  std::int64_t size = 0;
  float max_norm = 1;
  DataType type = DataType::float32;

  struct ForwardArgs {
    Memory grad_weights{};
    Memory norm{};  // one float
  };

  bool operator==(const ClipGradients&) const = default;
  static const detail::Signature& signature();
};

KERNPICK_API std::ostream& operator<<(std::ostream& out, const ClipGradients& op);

}  // namespace kernpick
