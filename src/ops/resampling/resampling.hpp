// The job of resizing, of adaptive and 3-D pooling, and of max pooling that gives its indices.
#pragma once

#include <array>

#include "cores/strided/walk.hpp"
#include "ops/job.hpp"

namespace kernpick::detail::shared {
#include "pool/resampling.h"
}

namespace kernpick::detail {

struct Resampling : Invocation {
  using Axis = shared::Resampled;

  // Of a window that slides along an axis. Throws unless it fits.
  static Axis sliding(std::string_view name, Index input, Index window, Index padding, Index stride,
                      Index dilation, bool ceil_mode);
  static Axis between(Index input, Index output, float ratio = 1, float shift = 0) {
    return {input, output, 1, 0, 1, 1, ratio, shift};
  }

  [[nodiscard]] Shape shape(shared::Int Axis::*side) const;

  shared::SpanKind spans;
  bool is_max;
  Index channels;
  Layout layout;
  std::array<Axis, 3> axes;  // z, y and x
  bool counts_padding = true;
};

void add_resampling(Plan& plan, const Resampling& job);
void add_resampling_reference(Plan& plan, const Resampling& job);

}  // namespace kernpick::detail
