// The reduce core: sums of rows, in a fixed order.
#pragma once

#include "cores/view.hpp"

namespace kernpick::detail {

// A running float32 sum of this many terms uses a quarter of the accuracy contract.
inline constexpr Index longest_sum = 32768;

// Where sums go: `count` matrices, whose elements in order are the sums of the source's rows.
struct Destination {
  View view;
  Epilogue epilogue{};
  Index count = 1;

  static Destination vector(Address base, Index size, bool accumulate) {
    return {View::dense(base, 1, size, size), {.accumulate = accumulate}};
  }

  // For a program that reads `source`.
  [[nodiscard]] Storage storage(DataType source) const {
    return {source, view.base.type, (epilogue.bias ? epilogue.bias : view.base).type};
  }

  [[nodiscard]] Index elements() const { return count * view.rows.size() * view.columns.size(); }
};

// The program of the reduce and copy cores.
Program support_program(const Device& device, const Storage& storage = {});

// At least 1.
Index floor_power_of_two(Index value);

// The usual work-group of a kernel whose work-items do little each.
Index small_group(const Device& device);

// Uses scratch, if there is room, where rows are too few to fill the device.
void sum_rows(Plan& plan, const View& source, const Destination& destination);

// Adds up `splits` dense copies of the destination that lie one after another.
void sum_splits(Plan& plan, Address source, Index splits, const Destination& destination);
// The same for any number of them, which may take scratch and a second launch.
void sum_copies(Plan& plan, Address source, Index count, const Destination& destination);

}  // namespace kernpick::detail
