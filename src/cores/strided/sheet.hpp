// For the layers of kernels/strided/sheet.cl. Their families are those of the map core.
#pragma once

#include "cores/map.hpp"
#include "cores/strided/walk.hpp"

namespace kernpick::detail::shared {
#include "strided/sheet.h"
}

namespace kernpick::detail {

struct Sheet {
  template <class... Values>
  void launch(Plan& plan, const char* file, const char* kernel, const Values&... values) const {
    const Index lines = ceil_div(columns, width);
    const Grid grid = Grid::covering(rows * lines, small_group(plan.device()));
    plan.launch_in_pieces(
        strided_program(file, false, plan.device(), width == reference_width ? 0 : width)
            .with({{"TYPE", static_cast<Index>(type)}}),
        kernel, grid, grid.group_size * width,
        shared::Sheet{rows, columns, divisor(lines), accumulate}, values...);
  }

  Index rows, columns;
  DataType type;
  bool accumulate;
  Index width;
};

}  // namespace kernpick::detail
