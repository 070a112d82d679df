#pragma once

#include <kernpick/export.h>

namespace kernpick {

namespace detail {
template <class Op, class Arguments>
struct KERNPICK_API Interface {
  using Descriptor = Op;
  using Args = Arguments;

  virtual ~Interface() = default;

  // Enqueues the work on the context's queue, and returns.
  virtual void run(const Args& args) = 0;
};
}  // namespace detail

// The operation itself.
template <class Op>
struct KERNPICK_API Forward : detail::Interface<Op, typename Op::ForwardArgs> {};

// The gradient of its input.
template <class Op>
struct KERNPICK_API Backward : detail::Interface<Op, typename Op::BackwardArgs> {};

// The gradients of its weights and bias.
template <class Op>
struct KERNPICK_API BackpropWeights : detail::Interface<Op, typename Op::BackpropWeightsArgs> {};

}  // namespace kernpick
