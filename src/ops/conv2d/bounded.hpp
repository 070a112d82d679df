// Convolution on the block loops, which pad images as they fetch them.
#pragma once

#include "ops/conv2d/pass.hpp"

namespace kernpick::detail {

// Those loops take 128 bytes of channels of one tap at a time. With far fewer, it is better to
// gather the patches first.
bool suits_bounded_patches(const Pass& pass, const MainLoop& loop);

// Whether it fetches rows of taps as runs, and could also fetch them one by one.
bool may_do_without_runs(const Pass& pass);

// Whether the weights' gradient is found as its transpose, so that the smaller operand is turned.
bool multiplies_weights_transposed(const Pass& pass);

// A backward pass leaves alone the pixels that no tap reaches.
void multiply_bounded_patches(Plan& plan, const Pass& pass, const MainLoop& loop);

// An axis of pixels, as the filter's outputs and taps meet them.
Reach under_filter(Reach pixels, const Extent& axis);

// A filter that meets each pixel once, and alone, can take the batch as one row of them. Any other
// pass stays as it is.
bool is_pointwise_in_nhwc(const Pass& pass);
Pass flattened(Pass pass);

}  // namespace kernpick::detail
