#pragma once

#include "runtime/queue.hpp"

namespace kernpick::detail {

// Each figure is the best of a few runs, as STREAM takes it.
Limits measure_limits(Queue& queue, const Target& target);

}  // namespace kernpick::detail
