// A few channels would leave a block nearly empty. So the rows under a filter are stacked as
// channels, in scratch, which makes each patch one run of memory. That copy is smaller than one of
// all the patches, by about the filter's width over the stride.
#pragma once

#include "ops/conv2d/pass.hpp"

namespace kernpick::detail {

bool has_rows_to_stack(const Pass& pass);

// Gives `add_steps` a pass whose filter has one row.
void in_stacked_rows(Plan& plan, const Pass& pass, const AddSteps<Pass>& add_steps);

}  // namespace kernpick::detail
