// Kernels that only move data.
#include "lib/copy.h"
#include "lib/tensor.cl"
#include "lib/view.cl"

// One group copies one tile of a view into a dense matrix, through local memory so that both
// the reads and the writes run along memory.
kernel void gather(const View view, int row_major, int leading_dim, const Divisor tiles_down,
                   const Divisor tiles_across, int accumulate, IN(source), OUT_AS(Result, copy)) {
  local float tile[GATHER_TILE][GATHER_TILE + 1];
  uint matrix = get_group_id(0);
  const int left = next_digit(&matrix, tiles_across) * GATHER_TILE;
  const int top = next_digit(&matrix, tiles_down) * GATHER_TILE;
  global const Element* source = START(source) + matrix_at(view, matrix);
  global Result* copy = START(copy) + matrix * view.rows.size * leading_dim;

#pragma unroll 4
  for (uint i = get_local_id(0); i < GATHER_TILE * GATHER_TILE; i += get_local_size(0)) {
    const int y = row_major ? i / GATHER_TILE : i % GATHER_TILE;
    const int x = row_major ? i % GATHER_TILE : i / GATHER_TILE;
    const bool inside = top + y < view.rows.size && left + x < view.columns.size;
    tile[y][x] =
        inside ? load(&source[locate(view.rows, top + y) + locate(view.columns, left + x)]) : 0;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint i = get_local_id(0); i < GATHER_TILE * GATHER_TILE; i += get_local_size(0)) {
    const int y = i / GATHER_TILE;
    const int x = i % GATHER_TILE;
    if (top + y < view.rows.size && left + x < leading_dim)
      put(&copy[(top + y) * leading_dim + left + x], tile[y][x], accumulate);
  }
}

INLINE uint element_of_item(int step) {
  return (get_group_id(0) * COPIES_PER_ITEM + step) * get_local_size(0) + get_local_id(0);
}

kernel void copy_rows(const View view, const Divisor columns, int elements, int accumulate,
                      IN(source), OUT_AS(Result, tensor)) {
  float values[COPIES_PER_ITEM];
#pragma unroll
  for (int step = 0; step < COPIES_PER_ITEM; ++step) {
    uint row = min(element_of_item(step), (uint)elements - 1);
    const int column = next_digit(&row, columns);
    values[step] = load(&START(source)[locate(view.rows, row) + locate(view.columns, column)]);
  }
#pragma unroll
  for (int step = 0; step < COPIES_PER_ITEM; ++step) {
    if (element_of_item(step) < elements)
      put(START(tensor) + element_of_item(step), values[step], accumulate);
  }
}

#if HAS_ONE_TYPE && !IS_CPU
kernel void pad_elements(const Padding padding, IN(source), OUT(padded)) {
  float values[COPIES_PER_ITEM];
#pragma unroll
  for (int step = 0; step < COPIES_PER_ITEM; ++step) {
    uint plane = element_of_item(step);
    const uint x = next_digit(&plane, padding.padded_width) - padding.left;
    const uint y = next_digit(&plane, padding.padded_height) - padding.top;
    const bool inside =
        element_of_item(step) < padding.elements && x < padding.width && y < padding.height;
    values[step] =
        inside ? load(&START(source)[(plane * padding.height + y) * padding.width + x]) : 0;
  }
#pragma unroll
  for (int step = 0; step < COPIES_PER_ITEM; ++step) {
    if (element_of_item(step) < padding.elements)
      store(START(padded) + element_of_item(step), values[step]);
  }
}
#elif HAS_ONE_TYPE
// One work-item pads one plane.
kernel void pad_planes(const Padding padding, IN(source), OUT(padded)) {
  const int row_stride = padding.padded_width.value;
  const int size = padding.padded_height.value * row_stride;
  global const Element* from = START(source) + get_global_id(0) * padding.height * padding.width;
  global Element* to = START(padded) + get_global_id(0) * size;
  for (int i = 0; i < size; ++i) store(to + i, 0);
  to += padding.top * row_stride + padding.left;
  const int width = padding.width;
  for (int y = 0; y < padding.height; ++y, from += width, to += row_stride) {
    if (width < 8) {
      for (int x = 0; x < width; ++x) store(to + x, load(from + x));
      continue;
    }
    for (int x = 0; x < width - 8; x += 8) STORE(8, to + x, LOAD(8, from + x));
    STORE(8, to + width - 8, LOAD(8, from + width - 8));
  }
}
#endif

kernel void clear(int elements, OUT(tensor)) {
#pragma unroll
  for (int step = 0; step < COPIES_PER_ITEM; ++step) {
    if (element_of_item(step) < elements) store(START(tensor) + element_of_item(step), 0);
  }
}
