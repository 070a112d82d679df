// Copies operands into scratch as the block loops fetch them.
//   ROWS   to a work-item
//   PIECE  elements in 16 bytes
#include "gemm/corners.cl"

// Aligned, and with each row filled up with zeros to whole pieces. A work-item takes the same piece
// of a few rows.
kernel void copy_pieces(const View view, uint items, const Divisor pieces, const Divisor row_groups,
                        IN(source), OUT(copy)) {
  uint matrix = get_global_id(0);
  if (matrix >= items) return;
  const uint first_column = next_digit(&matrix, pieces) * PIECE;
  const uint first_row = next_digit(&matrix, row_groups) * ROWS;
  const uint rows = view.rows.size, columns = view.columns.size;
  int offsets[PIECE];
#pragma unroll
  for (int i = 0; i < PIECE; ++i) offsets[i] = locate(view.columns, first_column + i);

  float values[ROWS][PIECE];
#pragma unroll
  for (int r = 0; r < ROWS; ++r) {
    const int start = matrix_at(view, matrix) + locate(view.rows, min(first_row + r, rows - 1));
#pragma unroll
    for (int i = 0; i < PIECE; ++i)
      values[r][i] = first_column + i < columns ? load(START(source) + (start + offsets[i])) : 0;
  }
#pragma unroll
  for (int r = 0; r < ROWS; ++r) {
    const uint at = (matrix * rows + first_row + r) * pieces.value * PIECE + first_column;
    if (first_row + r < rows)
      STORE_ALIGNED(PIECE, START(copy) + at, PASTE(vload, PIECE)(0, values[r]));
  }
}

#if !HAS_NARROW
// Lays blocks of floats one after another, each along its depth. A work-item takes four by four of
// one. If there are three parts, a block gives its tail as one of them, and its head as the others.
kernel void rewrite_blocks(const Patches patches, int along_depth, uint blocks, const Divisor steps,
                           const Divisor line_blocks, int parts, int tail_part, IN(source),
                           OUT(copy)) {
  const uint item = get_global_id(0), block = item / (BLOCK * DEPTH / 16);
  if (block >= blocks) return;
  const uint depth = item * 4 % DEPTH, line = item / (DEPTH / 4) * 4 % BLOCK;
  uint matrix = block;
  const uint step = next_digit(&matrix, steps), lines = next_digit(&matrix, line_blocks);
  Corner corner = along_depth ? corner_in(patches, matrix, lines, step, DEPTH)
                              : corner_in(patches, matrix, step, lines, BLOCK);
  corner.channel += along_depth ? depth : line;
  float4 rows[4];
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    const Located place = locate_in_block(patches, corner, (along_depth ? line : depth) + i);
    const uint at = offset_of_corner(patches, corner) + place.offset;
    rows[i] = place.is_inside ? LOAD_ALIGNED(4, START(source) + at) : 0;
  }
  const float16 loaded = (float16)(rows[0], rows[1], rows[2], rows[3]);
  const float16 whole = along_depth ? loaded : loaded.s048c159d26ae37bf;
  const float16 head = as_float16(as_uint16(whole) & 0xffffe000u);
  for (int part = 0; part < parts; ++part) {
    const float16 square = parts == 1 ? whole : part == tail_part ? whole - head : head;
    global Element* to = START(copy) + (((block * parts + part) * BLOCK + line) * DEPTH + depth);
    STORE_ALIGNED(4, to, square.s0123);
    STORE_ALIGNED(4, to + DEPTH, square.s4567);
    STORE_ALIGNED(4, to + 2 * DEPTH, square.s89ab);
    STORE_ALIGNED(4, to + 3 * DEPTH, square.scdef);
  }
}
#endif
