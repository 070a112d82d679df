// The copy core: operands, rearranged in scratch as a main loop wants them.
#pragma once

#include <kernpick/size2d.hpp>

#include "cores/view.hpp"

namespace kernpick::detail {

// A dense row-major copy of `count` matrices, each row filled up with zeros to a multiple of
// `row_multiple`.
View gather(Plan& plan, const View& source, Index count, DataType type, Index row_multiple = 1);

// The same, into a tensor that is given and with no zeros.
void gather_into(Plan& plan, const View& source, Index count, Address tensor, bool accumulate);

// Puts the first `columns` of each row of one matrix in a dense tensor, row by row.
void copy(Plan& plan, const View& source, Index columns, Address tensor, bool accumulate);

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
