// Convolution in NHWC on the main loops that pad images as they fetch them.
#pragma once

#include "ops/conv2d/pass.hpp"

namespace kernpick::detail {

// Those loops take 64 channels of one tap at a time. With far fewer, it is better to gather the
// patches first.
bool suits_bounded_patches(const Pass& pass, const MainLoop& loop);

// A backward pass leaves alone the pixels that no tap reaches.
void multiply_bounded_patches(Plan& plan, const Pass& pass, const MainLoop& loop);

}  // namespace kernpick::detail
