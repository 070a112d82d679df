#pragma once

#include "kernels.hpp"

namespace kernpick::aten {

using Operands = std::initializer_list<Tensor>;

// The operands broadcast to the output. One of the host with no axes is a constant of the given
// type.
void apply(Pointwise::Function function, Operands operands, ScalarType type, const Tensor& output,
           const Scalar& alpha = 1);

// With the sizes that they broadcast to, and laid out as they are: `out` itself, if that will do.
[[nodiscard]] Tensor output_for(Operands operands, ScalarType type, const Out& out = {});

[[nodiscard]] ScalarType promoted_type(Operands operands);

}  // namespace kernpick::aten
