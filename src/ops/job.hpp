// One call, as an operation's planners see it.
#pragma once

#include <bit>
#include <string_view>
#include <vector>

#include "plan/family.hpp"

namespace kernpick::detail {

class Signature;

// What every operation's job has. Tensors and scalars are found by their names in the Args.
struct Invocation : Request {
  Direction direction = Direction::forward;
  const Signature* signature = nullptr;
  DataType type = DataType::float32;  // the descriptor's
  std::vector<Tensor> tensors{};      // by slot; empty until the operation has described them

  [[nodiscard]] bool is_forward() const { return direction == Direction::forward; }

  // Whether the caller has passed the tensor.
  [[nodiscard]] bool gives(std::string_view tensor) const;

  // Nowhere if this call does not use it.
  [[nodiscard]] Address operator[](std::string_view tensor) const;

  // A kernel's argument: a real scalar as it is, or what `compute` makes of any scalar.
  [[nodiscard]] CallScalar scalar(std::string_view name) const {
    return scalar(name, &Number::real);
  }
  template <class Compute>
  [[nodiscard]] CallScalar scalar(std::string_view name, Compute compute) const {
    return {slot_of_scalar(name), [compute](Number number) {
              return std::bit_cast<std::uint32_t>(std::invoke(compute, number));
            }};
  }
  // The low word of an integer scalar, or the high one.
  [[nodiscard]] CallScalar word(std::string_view name, int which) const {
    return scalar(name, [which](Number given) {
      return static_cast<std::uint32_t>(given.integer >> 32 * which);
    });
  }

 private:
  [[nodiscard]] std::size_t slot_of_scalar(std::string_view name) const;
};

template <class Op>
struct Job : Invocation {
  Op op;     // with the call's batch and sizes
  Op tuned;  // as the layer was made
};

}  // namespace kernpick::detail
