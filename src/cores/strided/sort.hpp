#pragma once

#include "plan/plan.hpp"

namespace kernpick::detail {

// Sorts each of so many lines of unsigned 64-bit keys, which must all differ. The keys are in
// scratch, and the result is either in their place or in as much again.
Address sort_keys(Plan& plan, Address keys, Index lines, Index length);

}  // namespace kernpick::detail
