#pragma once

#include <cstdint>
#include <optional>

#include <kernpick/buffer.hpp>

namespace kernpick {

// The arguments of the layers that have weights and a bias. Name them as Forward<Op>::Args.
// `batch` replaces the descriptor's for one call; `accumulate` adds to what the call writes.
namespace detail {

struct WeightedForwardArgs {
  Memory input{};
  Memory weights{};
  Memory bias{};  // if the descriptor has one
  Memory output{};
  std::optional<std::int64_t> batch{};
  bool accumulate = false;
  Memory pre_activation{};  // if the descriptor keeps it; never added to
};

struct WeightedBackwardArgs {
  Memory grad_output{};
  Memory weights{};
  Memory grad_input{};
  Memory output{};  // the forward result, if an activation is fused
  std::optional<std::int64_t> batch{};
  bool accumulate = false;
  Memory pre_activation{};  // instead of the output, if the descriptor keeps it
};

struct WeightedBackpropWeightsArgs {
  Memory input{};
  Memory grad_output{};
  Memory grad_weights{};
  Memory grad_bias{};  // if the descriptor has a bias
  Memory output{};     // the forward result, if an activation is fused
  std::optional<std::int64_t> batch{};
  bool accumulate = false;
  Memory pre_activation{};
};

}  // namespace detail

}  // namespace kernpick
