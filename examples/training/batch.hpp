#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace training {

// Examples on the host, one after another.
struct Batch {
  std::vector<float> inputs{};
  std::vector<std::int32_t> labels{};

  [[nodiscard]] std::int64_t size() const { return std::ssize(labels); }
};

// A set of labelled examples.
class Examples {
 public:
  virtual ~Examples() = default;

  [[nodiscard]] virtual std::int64_t size() const = 0;
  [[nodiscard]] virtual Batch batch(std::span<const std::size_t> indices) const = 0;
};

}  // namespace training
