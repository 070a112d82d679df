// Small groups would leave a block nearly empty. So several become one,
// whose filters are zero off the diagonal.
#pragma once

#include "ops/conv2d/pass.hpp"

namespace kernpick::detail {

bool has_groups_to_merge(const Pass& pass);

// Its weights still lie where they did.
Pass with_merged_groups(Pass pass);

// Gives `add_steps` the merged pass, with its weights or their gradient in scratch.
void in_merged_groups(Plan& plan, const Pass& pass, const AddSteps<Pass>& add_steps);

}  // namespace kernpick::detail
