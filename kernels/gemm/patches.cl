// Copies matrices into scratch as the 16-bit main loops fetch them: aligned, and with each row
// filled up with zeros to whole pieces. A work-item takes the same piece of a few rows.
//   ROWS  to a work-item
#include "lib/tensor.cl"
#include "lib/view.cl"

kernel void copy_pieces(const View view, uint items, const Divisor pieces, const Divisor row_groups,
                        IN(source), OUT(copy)) {
  uint matrix = get_global_id(0);
  if (matrix >= items) return;
  const uint first_column = next_digit(&matrix, pieces) * 8;
  const uint first_row = next_digit(&matrix, row_groups) * ROWS;
  const uint rows = view.rows.size, columns = view.columns.size;
  int offsets[8];
#pragma unroll
  for (int i = 0; i < 8; ++i) offsets[i] = locate(view.columns, first_column + i);

  float values[ROWS][8];
#pragma unroll
  for (int r = 0; r < ROWS; ++r) {
    const int start = matrix_at(view, matrix) + locate(view.rows, min(first_row + r, rows - 1));
#pragma unroll
    for (int i = 0; i < 8; ++i)
      values[r][i] = first_column + i < columns ? load(START(source) + (start + offsets[i])) : 0;
  }
#pragma unroll
  for (int r = 0; r < ROWS; ++r) {
    const uint at = (matrix * rows + first_row + r) * pieces.value * 8 + first_column;
    if (first_row + r < rows) STORE_ALIGNED(8, START(copy) + at, vload8(0, values[r]));
  }
}
