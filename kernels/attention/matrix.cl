// What the fused passes ask of a main loop. A group owns ROWS rows of one or two matrices, and goes
// through two others in blocks of COLUMNS rows. A work-item has OWN_ROWS by OWN_COLUMNS of the
// scores between the two, and OWN_ROWS by OWN_DEPTHS of the sums.
//   hold      readies the group's own rows
//   advance   comes before the work on each pair of blocks
//   compare   scores = own rows * block'
//   combine   sums += scores * block
//   across    joins a number of each row among the work-items that share the row
#include "attention/scores.cl"

// The rows of one or several heads, one head after another. Those past `rows` count as zeros.
typedef struct {
  global Element* start;
  Divisor per_head;
  int head_step, row_step;
  int rows, depth;
} Matrix;

INLINE global Element* row_at(const Matrix matrix, uint row) {
  const int within = next_digit(&row, matrix.per_head);
  return matrix.start + ((int)row * matrix.head_step + within * matrix.row_step);
}

// The present block of either matrix.
typedef struct {
  Matrix matrices[2];
  int first, end;
  int first_depth;  // of the band that is combined
} Blocks;

// In the order of the passes.
#define FORWARD 0
#define OF_QUERIES 1
#define OF_KEYS 2
#define HELD_MATRICES (PASS == FORWARD ? 1 : 2)

// A GPU keeps these in registers. Neither a CPU nor a stand-in gains from long code.
#if defined(LANES) || STAND_IN
#define UNROLLED _Pragma("unroll 1")
#else
#define UNROLLED _Pragma("unroll")
#endif
#define FOR_ROWS(r) UNROLLED for (int r = 0; r < OWN_ROWS; ++r)
#define FOR_COLUMNS(c) UNROLLED for (int c = 0; c < OWN_COLUMNS; ++c)
#ifdef LANES
#define FOR_DEPTHS(d) for (int d = 0; d < OWN_DEPTHS; ++d)
#else
#define FOR_DEPTHS(d) UNROLLED for (int d = 0; d < OWN_DEPTHS; ++d)
#endif

INLINE float element_of(const Matrix matrix, int row, int depth) {
  return row < matrix.rows && depth < matrix.depth ? load(row_at(matrix, row) + depth) : 0;
}

#if HAS_NARROW
// Whether each eight elements of a row are aligned.
INLINE bool has_pieces(const Matrix matrix) {
  return IS_ALIGNED(8, matrix.start) &&
         (matrix.head_step | matrix.row_step | matrix.depth) % 8 == 0;
}

// Eight elements as they are stored, of any matrix.
INLINE uint4 gathered_piece(const Matrix matrix, int row, int depth) {
  uint4 words = 0;
#pragma unroll 1
  for (int i = 0; i < 8; i += 2)
    words = (uint4)(words.s123, narrowed_pair(element_of(matrix, row, depth + i),
                                              element_of(matrix, row, depth + i + 1)));
  return words;
}
#endif
