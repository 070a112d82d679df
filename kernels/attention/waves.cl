// Fused attention on AMD's and Intel's matrix units, whichever atom came before it. The group's own
// rows are the atoms' columns, so a lane has one row, and softmax is mostly within it. The scores
// reach the second product through local memory.
//   THREADS  in a group: a wave for each atom's columns
#define OWN_ROWS 1
#define OWN_COLUMNS (COLUMNS / ATOM_M * ATOM_SUMS)
#define BAND (DEPTH / BANDS)
#define OWN_DEPTHS (BAND / ATOM_M * ATOM_SUMS)
#define UNIT M_LOG2E_F
#define EXP native_exp2  // one instruction, and far more exact than 16 bits need
#include "attention/matrix.cl"

// A stage is as deep as a block has rows, and the other matrix passes through two at a time.
#define STAGE_DEPTH (8 * STAGE_PIECES)
#define SLICE (2 * STAGE_DEPTH)

typedef struct {
  uint4 held[HELD_MATRICES][DEPTH / STAGE_DEPTH][STAGE_PIECES * ROWS];
  uint4 other[2][STAGE_PIECES * COLUMNS];
  uint4 scores[STAGE_PIECES * ROWS];
} Stages;
typedef local Stages* Room;
#define ROOM(name)            \
  local Stages name##_itself; \
  Room name = &name##_itself

typedef int OwnRows;  // an index into `held`

INLINE int own_row(int r) { return wave() * ATOM_N + lane() % ATOM_N; }
INLINE int own_column(int c) { return c / ATOM_SUMS * ATOM_M + row_of_sum(c % ATOM_SUMS); }
#define own_depth own_column

INLINE Stage own_stage(local uint4* pieces) { return (Stage){pieces, ROWS, false}; }
INLINE Stage other_stage(Room room, int index) {
  return (Stage){room->other[index], COLUMNS, A_IN_ROWS};
}

INLINE local uint4* place_in(const Stage stage, uint line, uint piece) {
  return piece_in(stage, line / 16 * 16, line % 16, piece);
}
INLINE void set_element(const Stage stage, uint line, uint depth, ushort bits) {
  ((local ushort*)place_in(stage, line, depth / 8))[depth % 8] = bits;
}

INLINE uint4 piece_at(const Matrix matrix, int row, int depth) {
  if (!has_pieces(matrix)) return gathered_piece(matrix, row, depth);
  return row < matrix.rows && depth < matrix.depth
             ? *(global const uint4*)(row_at(matrix, row) + depth)
             : 0;
}

// The group goes through the pieces of so many rows.
#define FOR_PIECES(row, piece, rows, depth)                                                  \
  _Pragma("unroll 1") for (uint at = get_local_id(0), row, piece;                            \
                           row = at / ((depth) / 8), piece = at % ((depth) / 8), row < rows; \
                           at += THREADS)

INLINE void advance(Room* room, const Blocks blocks, bool is_first) {}

INLINE void hold(OwnRows* held, Room room, const int slot, const Matrix matrix, int first) {
  *held = slot;
  FOR_PIECES(row, piece, ROWS, DEPTH) {
    *place_in(own_stage(room->held[slot][piece / STAGE_PIECES]), row, piece % STAGE_PIECES) =
        piece_at(matrix, first + row, 8 * piece);
  }
}

// Adds to the sums of a stage's worth of the atoms' rows.
INLINE void multiply_stages(float* sums, const Stage a, const Stage b) {
  UNROLLED for (int piece = 0; piece < STAGE_PIECES; piece += ATOM_PIECES) {
    const OfB own = read_b(((Fragment){b, wave() * ATOM_N, piece}));
    UNROLLED for (int m = 0; m < COLUMNS / ATOM_M; ++m) {
      const OfA other = read_a(((Fragment){a, m * ATOM_M, piece}));
      PASTE(vstore, SUMS_OF_AN_ATOM)
      (multiply_atom(other, own, PASTE(vload, SUMS_OF_AN_ATOM)(m, sums)), m, sums);
    }
  }
}

INLINE void compare(float scores[OWN_ROWS][OWN_COLUMNS], Room room, const OwnRows* held,
                    const Blocks blocks, const int which) {
  FOR_COLUMNS(c) scores[0][c] = 0;
#pragma unroll 1
  for (int first = 0; first < DEPTH; first += SLICE) {
    barrier(CLK_LOCAL_MEM_FENCE);
    FOR_PIECES(row, piece, COLUMNS, SLICE) {
      *place_in(other_stage(room, piece / STAGE_PIECES), row, piece % STAGE_PIECES) =
          piece_at(blocks.matrices[which], blocks.first + row, first + 8 * piece);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLLED for (int i = 0; i < 2; ++i) multiply_stages(
        scores[0], other_stage(room, i), own_stage(room->held[*held][first / STAGE_DEPTH + i]));
  }
}

// The block is transposed on its way in.
INLINE void combine(float sums[OWN_ROWS][OWN_DEPTHS], Room room,
                    float scores[OWN_ROWS][OWN_COLUMNS], const Blocks blocks, const int which) {
  enum { STAGES = BAND < SLICE ? 1 : 2 };
  UNROLLED for (int first = 0; first < BAND; first += SLICE) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (first == 0) FOR_COLUMNS(c)
    set_element(own_stage(room->scores), own_row(0), own_column(c), narrowed(scores[0][c]));
    FOR_PIECES(row, piece, COLUMNS, STAGES * STAGE_DEPTH) {
      const ushort8 bits = as_ushort8(piece_at(blocks.matrices[which], blocks.first + row,
                                               blocks.first_depth + first + 8 * piece));
#pragma unroll
      for (int i = 0; i < 8; ++i)
        set_element(other_stage(room, piece / STAGE_PIECES), piece % STAGE_PIECES * 8 + i, row,
                    shuffle(bits, (ushort2)i).s0);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLLED for (int i = 0; i < STAGES; ++i)
        multiply_stages(sums[0] + (first / STAGE_DEPTH + i) * OWN_COLUMNS, other_stage(room, i),
                        own_stage(room->scores));
  }
}

INLINE void across(Room room, float values[OWN_ROWS], const bool largest) {
  if (WAVE == ATOM_N) return;
  local float* of_lanes = (local float*)room->scores + wave() * WAVE;
  barrier(CLK_LOCAL_MEM_FENCE);
  of_lanes[lane()] = values[0];
  barrier(CLK_LOCAL_MEM_FENCE);
  values[0] = of_lanes[lane() % ATOM_N];
  for (int other = lane() % ATOM_N + ATOM_N; other < WAVE; other += ATOM_N)
    values[0] = largest ? fmax(values[0], of_lanes[other]) : values[0] + of_lanes[other];
}

#define LEADS_ROW (lane() < ATOM_N)
#include "attention/results.cl"

#include "attention/passes.cl"
