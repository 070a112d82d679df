// What the pooling families compute: either descriptor, in either direction.
#pragma once

#include <vector>

#include <kernpick/size2d.hpp>

#include "ops/job.hpp"

namespace kernpick::detail::shared {
#include "pool/pooling.h"
}

namespace kernpick::detail {

struct Pool : Invocation {
  bool is_max;
  Index channels;
  Size2d input, window, padding, stride;
  Size2d dilation{1};
  bool ceil_mode = false;
  bool counts_padding = true;
  Size2d output{};
  Layout layout = Layout::nchw;
  bool has_indices = false;

  [[nodiscard]] Index taps() const { return window.height * window.width; }
  [[nodiscard]] bool is_global() const {
    return window == input && padding == Size2d{0} && dilation == Size2d{1};
  }

  // Whether its window is worth compiling in.
  [[nodiscard]] bool is_small() const {
    return std::max({window.height, window.width, stride.height, stride.width}) <= 5 &&
           dilation == Size2d{1};
  }

  [[nodiscard]] bool windows_overlap() const {
    return (output.height > 1 && stride.height < reach().height) ||
           (output.width > 1 && stride.width < reach().width);
  }

  // From a window's first tap to its last.
  [[nodiscard]] Size2d reach() const {
    return {(window.height - 1) * dilation.height + 1, (window.width - 1) * dilation.width + 1};
  }
};

shared::Pooling packed(const Pool& job);

CandidateList<Pool> pool_channels_candidates(const Pool& job, const Target& target);

// Best guess first, and the reference last.
std::vector<Family<Pool>> pool_families(Direction direction);

}  // namespace kernpick::detail
