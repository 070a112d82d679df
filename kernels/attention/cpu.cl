// Fused attention on a CPU. A work-item is a group, and its rows are the lanes of vectors, so that
// softmax needs no sum across a vector.
//   AT_ONCE  vectors of sums that stay in registers
#define LANES 16
#define OWN_ROWS (ROWS / LANES)
#define OWN_COLUMNS COLUMNS
#define OWN_DEPTHS DEPTH
#include "attention/matrix.cl"

#define FOR_AT_ONCE(i) _Pragma("unroll") for (int i = 0; i < AT_ONCE; ++i)

// A block as floats, which is copied again only when another is wanted.
typedef struct {
  float block[COLUMNS][DEPTH];
  global const Element* copied;
} Copy;
typedef Copy* Room;
#define ROOM(name)          \
  Copy name##_itself;       \
  name##_itself.copied = 0; \
  Room name = &name##_itself

typedef struct {
  Reals lanes[OWN_ROWS][DEPTH];
} OwnRows;

INLINE Ints own_row(int r) {
  return r * LANES + (Ints)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
}
INLINE int own_column(int c) { return c; }
INLINE void across(Room room, Reals values[OWN_ROWS], const bool largest) {}

INLINE void advance(Room* room, const Blocks blocks, bool is_first) {}

INLINE void hold(OwnRows* held, Room room, const int slot, const Matrix matrix, int first) {
  for (int row = 0; row < ROWS; ++row) {
    global const Element* from = row_at(matrix, min(first + row, max(matrix.rows - 1, 0)));
    const int depth = first + row < matrix.rows ? matrix.depth : 0;
    float* to = (float*)held->lanes[row / LANES] + row % LANES;
    FOR_DEPTHS(d) to[d * LANES] = d < depth ? load(from + d) : 0;
  }
}

INLINE void copy_block(Room room, const Matrix matrix, int first) {
  if (room->copied == row_at(matrix, first)) return;
  room->copied = row_at(matrix, first);
  FOR_COLUMNS(c) {
    global const Element* from = room->copied + (long)c * matrix.row_step;
    const int depth = first + c < matrix.rows ? matrix.depth : 0;
    int d = 0;
    for (; d + 8 <= depth; d += 8) vstore8(LOAD(8, from + d), 0, room->block[c] + d);
    for (; d < DEPTH; ++d) room->block[c][d] = d < depth ? load(from + d) : 0;
  }
}

INLINE void compare(Reals scores[OWN_ROWS][OWN_COLUMNS], Room room, const OwnRows* held,
                    const Blocks blocks, const int which) {
  copy_block(room, blocks.matrices[which], blocks.first);
  for (int r = 0; r < OWN_ROWS; ++r) {
    for (int c = 0; c < COLUMNS; c += AT_ONCE) {
      Reals sums[AT_ONCE] = {0};
#pragma unroll 2
      FOR_DEPTHS(d) FOR_AT_ONCE(i) sums[i] += held->lanes[r][d] * room->block[c + i][d];
      FOR_AT_ONCE(i) scores[r][c + i] = sums[i];
    }
  }
}

INLINE void combine(Reals sums[OWN_ROWS][OWN_DEPTHS], Room room,
                    Reals scores[OWN_ROWS][OWN_COLUMNS], const Blocks blocks, const int which) {
  copy_block(room, blocks.matrices[which], blocks.first);
  for (int r = 0; r < OWN_ROWS; ++r) {
    for (int d = 0; d < DEPTH; d += AT_ONCE) {
      Reals block[AT_ONCE] = {0};
#pragma unroll 2
      for (int c = 0; c < COLUMNS; ++c)
        FOR_AT_ONCE(i) block[i] += scores[r][c] * room->block[c][d + i];
      FOR_AT_ONCE(i) sums[r][d + i] += block[i];
    }
  }
}

INLINE void put_sums(const Matrix matrix, int first, Reals sums[OWN_ROWS][OWN_DEPTHS],
                     int accumulate) {
  for (int row = 0; row < min(ROWS, matrix.rows - first); ++row) {
    global Element* to = row_at(matrix, first + row);
    const float* from = (const float*)sums[row / LANES] + row % LANES;
    for (int d = 0; d < matrix.depth; ++d) put(to + d, from[d * LANES], accumulate);
  }
}

INLINE void put_per_row(global Wide* numbers, int rows, Reals values[OWN_ROWS]) {
  for (int row = 0; row < min(ROWS, rows); ++row) store(numbers + row, ((const float*)values)[row]);
}

#include "attention/passes.cl"
