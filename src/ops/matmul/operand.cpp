#include "ops/matmul/operand.hpp"

#include <algorithm>

#include "ops/rules.hpp"

namespace kernpick::detail {

Operand Operand::laid_out(std::string_view name, Index batch, Index heads,
                          const MatrixStrides& strides, Size2d size, bool transposed) {
  const Size2d stored = transposed ? Size2d{size.width, size.height} : size;
  const auto stride = [&](std::string_view field, const std::optional<Index>& given, Index usual,
                          Index least) {
    if (given) require_at_least(fmt::format("{}_strides.{}", name, field), *given, least);
    return given.value_or(std::min(usual, max_elements + 1));
  };
  const Index row = stride("row", strides.row, stored.width, stored.width);
  const Index head = stride("head", strides.head, stored.height * row, 0);
  const Index sample =
      stride("batch", strides.batch, std::max(stored.height * row, heads * head), 0);
  const Operand operand{
      {}, {batch, sample}, {heads, head}, {stored.height, row}, {stored.width, 1}};
  return transposed ? operand.transposed() : operand;
}

View Operand::view() const {
  if (heads.size == 1) return {base, {rows}, {columns}, batch.stride};
  return {base, {rows}, {columns}, heads.stride, {heads.size, batch.stride}};
}

Shape Operand::shape() const {
  return Shape::strided({{batch.size, batch.stride},
                         {heads.size, heads.stride},
                         {rows.size, rows.stride},
                         {columns.size, columns.stride}});
}

}  // namespace kernpick::detail
