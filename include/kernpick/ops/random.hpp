#pragma once

#include <cstdint>
#include <iosfwd>

#include <kernpick/buffer.hpp>
#include <kernpick/interfaces.hpp>
#include <kernpick/strided.hpp>

namespace kernpick {

// Random numbers. Each depends on the seed and on the element's row-major index alone, so give each
// call a new seed.
struct KERNPICK_API Random {
  enum class Distribution {
    uniform,  // from low, and short of high
    normal,
    bernoulli,  // 1 with the given probability, else 0; of any type
  };

  Distribution distribution = Distribution::uniform;
  Strided output{};
  DataType type = DataType::float32;

  struct ForwardArgs {
    Memory output{};
    std::uint64_t seed = 0;
    float low = 0, high = 1;
    float mean = 0, deviation = 1;
    float probability = 0.5F;
  };

  bool operator==(const Random&) const = default;
  static const detail::Signature& signature();
};

KERNPICK_API std::ostream& operator<<(std::ostream& out, const Random& op);

}  // namespace kernpick
