#pragma once

#include <string_view>

#include <kernpick/ops/matmul.hpp>

#include "cores/strided/walk.hpp"
#include "ops/fields.hpp"

namespace kernpick::detail {

// A matrix for each head of each sample, at a call's sizes, with every stride worked out.
struct Operand {
  // Throws if a stride is not valid. `size` is as the product sees the matrix.
  static Operand laid_out(std::string_view name, Index batch, Index heads,
                          const MatrixStrides& strides, Size2d size, bool transposed = false);

  [[nodiscard]] Operand at(Address address) const { return {address, batch, heads, rows, columns}; }
  [[nodiscard]] Operand transposed() const { return {base, batch, heads, columns, rows}; }
  [[nodiscard]] View view() const;
  [[nodiscard]] Shape shape() const;
  // Of samples, heads and rows.
  [[nodiscard]] shared::Strides strides() const {
    return packed(JointAxis{1, {batch.stride, heads.stride, rows.stride}});
  }

  Address base;
  Level batch, heads, rows, columns;
};

// Those of a descriptor's MatrixStrides.
#define STRIDE_FIELDS(op, member)                                                                  \
  Fields {                                                                                         \
    varying({#member ".batch", &(op).member.batch}),                                               \
        varying({#member ".head", &(op).member.head}), varying({#member ".row", &(op).member.row}) \
  }

}  // namespace kernpick::detail
