#pragma once

#include <cstdint>

#include "plan/task.hpp"

namespace kernpick::detail {

// How a trial lays out and fills its tensors, and what call it makes.
struct Conditions {
  enum class Offsets { none, aligned, odd };

  std::uint32_t seed = 1;
  Offsets offsets = Offsets::none;
  bool poisoned_output = false;  // else it holds zeros
  bool accumulate = false;
  bool smaller_batch = false;
  bool shorter_sizes = false;
  bool inference = false;
  bool with_mean = false;  // the values are not centred on zero
  Index slice = 0;         // of Task::length(), how much the call takes; 0 for all
  bool unchecked = false;  // the call is only timed, so the reference need not run

  [[nodiscard]] Request request_for(const Task& task) const {
    if (task.batch == 0) return {};
    Request request = task.slice(slice > 0 ? slice : task.length());
    // Small, so that the reference is quick, and odd, so that it ends inside a tile.
    if (smaller_batch) request.batch = std::clamp<Index>(task.batch - 1, 1, 3);
    if (shorter_sizes) request.sizes = task.shorter_sizes;
    request.accumulate = accumulate;
    request.training = !inference;
    if (offsets == Offsets::odd) request.misaligned.set();
    return task.allowed(request);
  }

  bool operator==(const Conditions&) const = default;
};

}  // namespace kernpick::detail
