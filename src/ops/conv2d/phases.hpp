// The backward pass of a strided convolution, as one convolution at stride 1 for each phase.
#pragma once

#include <vector>

#include "ops/conv2d/pass.hpp"

namespace kernpick::detail {

// Along one axis, the pixels first_pixel + i * stride meet only the taps first_tap + j * tap_step,
// at the output first_output + i - j * output_step.
struct Phase {
  Index first_pixel, pixels;
  Index first_tap, taps, tap_step;
  Index first_output, output_step;
};

// The phases that have both pixels and taps.
std::vector<Phase> phases_of(const Extent& axis);

Range output_under(const std::vector<Phase>& phases);

bool reaches_every_pixel(const Geometry& geometry);

}  // namespace kernpick::detail
