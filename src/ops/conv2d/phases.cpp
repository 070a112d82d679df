#include "ops/conv2d/phases.hpp"

#include <algorithm>
#include <array>
#include <numeric>

namespace kernpick::detail {

std::vector<Phase> phases_of(const Extent& axis) {
  const Index common = std::gcd(axis.stride, axis.dilation);
  const Index tap_step = axis.stride / common;
  std::vector<Phase> phases;
  for (Index tap = 0; tap < std::min(tap_step, axis.filter); ++tap) {
    const Index shift = tap * axis.dilation - axis.padding;
    const Index pixel = (shift % axis.stride + axis.stride) % axis.stride;
    if (pixel >= axis.input) continue;
    phases.push_back({pixel, ceil_div(axis.input - pixel, axis.stride), tap,
                      ceil_div(axis.filter - tap, tap_step), tap_step,
                      (pixel - shift) / axis.stride, axis.dilation / common});
  }
  return phases;
}

Range output_under(const std::vector<Phase>& phases) {
  Range range{0, 0};
  for (const Phase& phase : phases) {
    range.first = std::min(range.first, phase.first_output - (phase.taps - 1) * phase.output_step);
    range.end = std::max(range.end, phase.first_output + phase.pixels);
  }
  return range;
}

bool reaches_every_pixel(const Geometry& geometry) {
  return std::ranges::all_of(std::array{geometry.y, geometry.x}, [](const Extent& axis) {
    return std::ssize(phases_of(axis)) == std::min(axis.stride, axis.input);
  });
}

}  // namespace kernpick::detail
