#pragma once

#include "kernels.hpp"

namespace kernpick::aten {

// As Gather and Scatter define them, so the indices broadcast.
[[nodiscard]] Tensor gathered(const Tensor& input, Index axis, const Tensor& indices);
void scatter_into(const Tensor& output, Index axis, const Tensor& indices, const Tensor& input,
                  Scatter::Function function);

}  // namespace kernpick::aten
