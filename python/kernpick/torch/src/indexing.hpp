#pragma once

#include "kernels.hpp"

namespace kernpick::aten {

[[nodiscard]] Tensor with_an_axis(const Tensor& tensor);
[[nodiscard]] Ints sizes_of_slices(const Tensor& self, Index axis, const Tensor& index);
// What a scatter into `self` reads of its source, which may be a number, or larger than the
// indices.
[[nodiscard]] Tensor scattered_part(const Tensor& self, const Tensor& indices,
                                    const Tensor& source);

// As Gather and Scatter define them, so the indices broadcast.
[[nodiscard]] Tensor gathered(const Tensor& input, Index axis, const Tensor& indices);
void scatter_into(const Tensor& output, Index axis, const Tensor& indices, const Tensor& input,
                  Scatter::Function function);

// Of the slices along the first axis. A slice's bin may be `bins`, which is dropped.
[[nodiscard]] Tensor sums_by_bin(const Tensor& slices, const Tensor& bin, Index bins);

}  // namespace kernpick::aten
