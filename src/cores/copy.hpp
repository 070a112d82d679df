// The copy core: operands, rearranged in scratch as a main loop wants them.
#pragma once

#include <kernpick/size2d.hpp>

#include "cores/view.hpp"

namespace kernpick::detail {

// A dense row-major copy of `count` matrices, each row filled up with zeros to a multiple of
// `row_multiple`.
View gather(Plan& plan, const View& source, Index count, Index row_multiple = 1);

// Images that lie one after another.
struct Planes {
  Address base;
  Index count = 0;
  Size2d size;
};

// A copy of the given size, in which each image starts at `origin` and the rest is zero.
Planes pad(Plan& plan, const Planes& source, Size2d origin, Size2d size);

void clear(Plan& plan, Address tensor, Index elements);

}  // namespace kernpick::detail
