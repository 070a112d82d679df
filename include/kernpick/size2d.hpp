#pragma once

#include <cstdint>

namespace kernpick {

// {height, width}. One number stands for both.
struct Size2d {
  constexpr Size2d() = default;
  constexpr Size2d(std::int64_t both) : height(both), width(both) {}
  constexpr Size2d(std::int64_t rows, std::int64_t columns) : height(rows), width(columns) {}

  bool operator==(const Size2d&) const = default;

  std::int64_t height = 0;
  std::int64_t width = 0;
};

}  // namespace kernpick
