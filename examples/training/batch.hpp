#pragma once

#include <cstdint>
#include <vector>

namespace training {

// Examples on the host, one after another.
struct Batch {
  std::vector<float> inputs{};
  std::vector<std::int32_t> labels{};

  [[nodiscard]] std::int64_t size() const { return std::ssize(labels); }
};

}  // namespace training
