// A function of each element. A work-item takes ROWS lines.
//   A_TYPE, B_TYPE, C_TYPE, OUTPUT_TYPE
//   ROWS  1; or WIDTH, which is then 4, where an input runs down the output's columns
#include "strided/lines.cl"
#include "strided/pointwise.h"

#if ROWS == 1
#define Values Vector
#else
#define Values PASTE(Value, 16)
#endif
#include "strided/functions.cl"

// A work-item's part of a tensor, as lines along memory.
typedef struct {
  Line first;
  int pitch, lines;
  bool is_turned;
} Block;

INLINE Block block_at(global uchar* start, int across, int down, int columns, int rows) {
  const bool is_turned = ROWS > 1 && down == 1;
  const Line first = {start, is_turned ? down : across, is_turned ? rows : columns};
  return (Block){first, is_turned ? across : down, is_turned ? columns : rows, is_turned};
}

INLINE Line line_of(const int type, const Block block, int i) {
  Line line = block.first;
  line.start = element_at(type, line.start, min(i, block.lines - 1) * block.pitch);
  return line;
}

INLINE bool has_vectors(const int type, const Block block) {
  return type == NO_TYPE ||
         (is_vector(type, block.first) && (ROWS == 1 || block.pitch % WIDTH == 0));
}

INLINE Values load_block(const int type, const Block block, Value otherwise,
                         const bool in_vectors) {
  if (type == NO_TYPE) return otherwise;
  Vector lines[ROWS];
#pragma unroll
  for (int i = 0; i < ROWS; ++i) {
    const Line line = line_of(type, block, i);
    lines[i] = in_vectors ? load_vector(type, line.start) : load_line(type, line);
  }
#if ROWS == 1
  return lines[0];
#else
  // Oclgrind cannot follow a shuffle of sixteen.
  const Value* loaded = (const Value*)lines;
  Value square[16];
#pragma unroll
  for (int i = 0; i < 16; ++i) {
    const Value straight = loaded[i], turned = loaded[i % 4 * 4 + i / 4];
    square[i] = block.is_turned ? turned : straight;
  }
  return vload16(0, square);
#endif
}

INLINE void store_block(const int type, const Block block, Values values) {
#if ROWS == 1
  store_line(type, block.first, values);
#else
  Vector lines[ROWS];
  vstore16(values, 0, (Value*)lines);
#pragma unroll
  for (int i = 0; i < ROWS; ++i) {
    if (i < block.lines) store_line(type, line_of(type, block, i), lines[i]);
  }
#endif
}

kernel void pointwise(const Blocking job, int function, CONSTANT(a), CONSTANT(b), CONSTANT(c),
                      CONSTANT(alpha), ANY(a), ANY(b), ANY(c), ANY(output)) {
  uint index = get_global_id(0);
  if (index >= job.items) return;
  int line = next_digit(&index, job.band), row = 0;
  if (ROWS > 1) {
    row = next_digit(&index, job.row_blocks) * ROWS;
    line += next_digit(&index, job.bands) * job.band.value;
  }
  const uint column = job.is_spread ? line : (uint)line * WIDTH;
  if (column >= job.columns) return;
  const int columns = job.is_spread ? quotient(job.columns - 1 - column, job.band) + 1
                                    : min(WIDTH, job.columns - (int)column);
  const int rows = ROWS > 1 ? min(ROWS, job.rows - row) : 1;
  const int4 down = as_vector(job.down);
  const int4 at = offsets_at(job.outer, index) + (int)column * as_vector(job.across) + row * down;
  const int4 across = as_vector(job.across) * (job.is_spread ? (int)job.band.value : 1);

  const Block of_a = block_at(AT(A_TYPE, a, at.s0), across.s0, down.s0, columns, rows),
              of_b = block_at(AT(B_TYPE, b, at.s1), across.s1, down.s1, columns, rows),
              of_c = block_at(AT(C_TYPE, c, at.s2), across.s2, down.s2, columns, rows);
  Values a, b, c;
  // A load that has a branch of its own is waited for before the next one starts.
  if (has_vectors(A_TYPE, of_a) && has_vectors(B_TYPE, of_b) && has_vectors(C_TYPE, of_c)) {
    a = load_block(A_TYPE, of_a, VALUE_OF(a), true);
    b = load_block(B_TYPE, of_b, VALUE_OF(b), true);
    c = load_block(C_TYPE, of_c, VALUE_OF(c), true);
  } else {
    a = load_block(A_TYPE, of_a, VALUE_OF(a), false);
    b = load_block(B_TYPE, of_b, VALUE_OF(b), false);
    c = load_block(C_TYPE, of_c, VALUE_OF(c), false);
  }
  const Block result = {{AT(OUTPUT_TYPE, output, at.s3), across.s3, columns}, down.s3, rows};
  store_block(OUTPUT_TYPE, result, applied(function, a, b, c, VALUE_OF(alpha)));
}
