#pragma once

#include <cstdint>
#include <optional>

#include <kernpick/buffer.hpp>

namespace kernpick {

enum class Pooling { average, max };

// The arguments of Resize2d, AdaptivePool2d and Pool3d. Name them as Forward<Op>::Args. Only max
// pooling has `indices`: for each output, as std::int64_t, the row-major place in its channel of
// the first of the largest elements. NaN beats every number.
namespace detail {

struct ResamplingForwardArgs {
  Memory input{};
  Memory output{};
  Memory indices{};  // for Backward; may be null, and is never added to
  std::optional<std::int64_t> batch{};
  bool accumulate = false;
};

struct ResamplingBackwardArgs {
  Memory grad_output{};
  Memory grad_input{};
  Memory indices{};
  std::optional<std::int64_t> batch{};
  bool accumulate = false;
};

}  // namespace detail

}  // namespace kernpick
