// Views: how the cores find the elements of a matrix inside a tensor.
#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>

#include "plan/plan.hpp"

namespace kernpick::detail::shared {
#include "lib/view.h"
}

namespace kernpick::detail {

shared::Divisor divisor(Index value);

struct Level {
  Index size = 1;
  Index stride = 0;
  bool is_batch = false;  // its size may change, so no compile-time choice may depend on it
};

constexpr Level batch_level(Index size, Index stride) { return {size, stride, true}; }

// A row or column index that counts through up to three levels, such as image, y and x.
class Axis {
 public:
  Axis() = default;
  Axis(std::initializer_list<Level> outermost_first);

  [[nodiscard]] Index size() const;
  [[nodiscard]] const Level& inner() const { return levels_[0]; }
  // Whether one stride describes it.
  [[nodiscard]] bool is_plain() const;
  [[nodiscard]] bool has_batch() const;

  [[nodiscard]] bool strides_are_multiples_of(Index width) const;
  // Whether it is made of aligned runs of `width` adjacent elements.
  [[nodiscard]] bool has_runs_of(Index width) const;
  [[nodiscard]] shared::Axis packed() const;

 private:
  std::array<Level, 3> levels_{};  // innermost first
};

// Element (matrix, row, column) is at base + matrix * stride + rows(row) + columns(column).
// Matrices may also come in runs, such as the heads of one sequence, that have a stride of their
// own.
struct View {
  static View dense(Address base, Index rows, Index columns, Index leading_dim) {
    return {base, {Level{rows, leading_dim}}, {Level{columns, 1}}, rows * leading_dim};
  }

  [[nodiscard]] View transposed() const { return {base, columns, rows, stride, run}; }
  // Whether neighbours in a row lie closer in memory than neighbours in a column.
  [[nodiscard]] bool is_row_major() const;
  // Whether each row is made of vectors of this width, if the base is aligned.
  [[nodiscard]] bool has_vectors(Index width = 4) const;
  // What a new run adds to the stride.
  [[nodiscard]] Index run_step() const { return run.size > 1 ? run.stride - run.size * stride : 0; }
  [[nodiscard]] shared::View packed() const;

  Address base{};
  Axis rows{};
  Axis columns{};
  Index stride = 0;
  Level run{};
};

// What happens to a sum on its way into a View.
struct Epilogue {
  [[nodiscard]] Epilogue transposed() const;
  [[nodiscard]] shared::Epilogue packed() const;

  Address bias{};
  Index bias_per_matrix = 0, bias_per_row = 0, bias_per_column = 0;  // its strides
  float negative_slope = 1;                                          // 0 for ReLU
  bool accumulate = false;
};

}  // namespace kernpick::detail
