// Space-to-batch. With a stride of 1, a dilated filter meets only pixels that lie a multiple of the
// dilation apart. Each such set is a sub-image, over which the filter is an ordinary one.
#pragma once

#include "ops/conv2d/pass.hpp"

namespace kernpick::detail {

// For the forward and backward passes.
bool has_sub_images(const Pass& pass);
Pass over_sub_images(Pass pass);

// Gives `add_steps` that pass, between copies in scratch.
void in_sub_images(Plan& plan, const Pass& pass, const AddSteps<Pass>& add_steps);

}  // namespace kernpick::detail
