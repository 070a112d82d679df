#pragma once

#include <cstddef>
#include <cstdint>
#include <random>
#include <span>
#include <utility>

namespace training {

// The same numbers from the same seed on every platform. The standard fixes its engines' output,
// but not that of its distributions or of std::shuffle.
class Random {
 public:
  explicit Random(std::uint64_t seed) : engine_(seed) {}

  // In [-bound, bound).
  float uniform(float bound) {
    return bound * (static_cast<float>(engine_() >> 40) * 0x1p-23F - 1);
  }

  void shuffle(std::span<std::size_t> items) {
    for (std::size_t left = items.size(); left > 1; --left) {
      std::swap(items[left - 1], items[engine_() % left]);
    }
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace training
