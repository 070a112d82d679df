// What fused attention's two loops for NVIDIA share. A warp has strips of 16 rows, whose scores
// stay in its registers between the two products. The next pair of blocks is copied meanwhile.
//   THREADS  in a group
#define STAGES 2
#define STRIPS (ROWS / 16 / (THREADS / 32))
#define OWN_ROWS (2 * STRIPS)
#define OWN_COLUMNS (COLUMNS / 4)
#define OWN_DEPTHS (DEPTH / 4)
#define UNIT M_LOG2E_F
#define EXP power_of_two
#include "gemm/atom_nvidia_16.cl"

INLINE float power_of_two(float x) {
#if STAND_IN
  return exp2(x);
#else
  __asm__("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
#endif
}

#include "attention/matrix.cl"

// A matrix lies in local memory as one block for each 64 depths.
#define HELD_BYTES (ROWS * DEPTH * 2)
#define TILE_BYTES (COLUMNS * DEPTH * 2)
#define TILES_BYTES (STAGES * 2 * TILE_BYTES)

typedef struct {
  local uchar* start;
  uint stage;  // the offset of the present pair of blocks
} Room;
#define ROOM_BYTES (TILES_BYTES + HELD_MATRICES * HELD_BYTES + STAND_IN * STRIPS * THREADS * 16)
#if NEEDS_SM_90A
#define ROOM(name)                                                                    \
  local uchar name##_itself[SWIZZLE_BYTES + ROOM_BYTES] __attribute__((aligned(16))); \
  SKIP_UNLESS_ON_SM_90A();                                                            \
  Room name = {name##_itself + -local_address(name##_itself) % SWIZZLE_BYTES}
#else
#define ROOM(name)                                                     \
  local uchar name##_itself[ROOM_BYTES] __attribute__((aligned(128))); \
  Room name = {name##_itself}
#endif
#define EXCHANGE(room) ((local uint4*)((room).start + TILES_BYTES + HELD_MATRICES * HELD_BYTES))

typedef local uchar* OwnRows;

INLINE int own_row(int r) { return warp() * STRIPS * 16 + r * 8 + lane() / 4; }
INLINE int own_column(int c) { return c / 2 * 8 + lane() % 4 * 2 + c % 2; }
#define own_depth own_column

// Starts to copy so many rows. Only the group's own may be of several heads.
INLINE void fetch(local uchar* to, const Matrix matrix, int first, const int rows,
                  const bool is_own) {
  const uint piece = (uint)get_local_id(0) % PIECES, row = (uint)get_local_id(0) / PIECES;
  enum { ROWS_AT_ONCE = THREADS / PIECES };
  to += swizzled(row, piece);
  first += row;
  if (!has_pieces(matrix)) {
#pragma unroll 1
    for (int at = 0; at < rows * DEPTH / BLOCK; at += ROWS_AT_ONCE)
      *(local uint4*)(to + at * ROW_BYTES) =
          gathered_piece(matrix, first + at % rows, at / rows * BLOCK + 8 * piece);
    return;
  }
  global const Element* start = matrix.start + first * (long)matrix.row_step;
  UNROLLED for (int at = 0; at < rows * DEPTH / BLOCK; at += ROWS_AT_ONCE) {
    const int depth = at / rows * BLOCK + 8 * piece;
    global const Element* from =
        is_own ? row_at(matrix, first + at % rows) : start + at % rows * (long)matrix.row_step;
    start_copy_piece(to + at * ROW_BYTES, from + depth,
                     first + at % rows < matrix.rows && depth < matrix.depth);
  }
}

INLINE void hold(OwnRows* held, Room room, const int slot, const Matrix matrix, int first) {
  *held = room.start + TILES_BYTES + slot * HELD_BYTES;
  fetch(*held, matrix, first, ROWS, true);
}

INLINE local uchar* tile_of(const Room room, const int which) {
  return room.start + room.stage + which * TILE_BYTES;
}

// The first time round is only for the first pair, so that the code for a copy stands once.
INLINE void advance(Room* room, const Blocks blocks, bool is_first) {
#pragma unroll 1
  for (int ahead = is_first ? 0 : COLUMNS; ahead <= COLUMNS; ahead += COLUMNS) {
    if (ahead > 0) await_copies();
#if NEEDS_SM_90A
    // Hopper's instruction reads local memory by another path than the one that wrote it.
    __asm__ volatile(ON_SM_90A("fence.proxy.async.shared::cta;")::: "memory");
#endif
    barrier(CLK_LOCAL_MEM_FENCE);
    if (ahead < blocks.end - blocks.first) {
      fetch(tile_of(*room, 0), blocks.matrices[0], blocks.first + ahead, COLUMNS, false);
      fetch(tile_of(*room, 1), blocks.matrices[1], blocks.first + ahead, COLUMNS, false);
    }
    commit_copies();
    room->stage ^= 2 * TILE_BYTES;
  }
}

#define FOR_STRIPS(strip) UNROLLED for (int strip = 0; strip < STRIPS; ++strip)
#define FOR_SQUARES(first, size) UNROLLED for (int first = 0; first < size; first += 16)

// A strip's scores at 16 columns. The sums of two atoms lie among the lanes as a square of a does.
INLINE Square square_of_scores(const Room room, float scores[OWN_ROWS][OWN_COLUMNS], int strip,
                               int column) {
  const float *upper = scores[2 * strip] + column / 4, *lower = scores[2 * strip + 1] + column / 4;
  return square_of((uint4)(narrowed_pair(upper[0], upper[1]), narrowed_pair(lower[0], lower[1]),
                           narrowed_pair(upper[2], upper[3]), narrowed_pair(lower[2], lower[3])),
                   EXCHANGE(room) + strip * THREADS);
}

INLINE void across(const Room room, float values[OWN_ROWS], const bool largest) {
  UNROLLED for (int i = 0; i < 2 * OWN_ROWS; ++i) {
    float other = values[i / 2];
#if STAND_IN
    other = as_float(square_of(as_uint(other), EXCHANGE(room)).words[lane() ^ (1 + i % 2)].s0);
#else
    __asm__ volatile("shfl.sync.bfly.b32 %0, %0, %1, 31, -1;" : "+f"(other) : "r"(1 + i % 2));
#endif
    values[i / 2] = largest ? fmax(values[i / 2], other) : values[i / 2] + other;
  }
}

#define LEADS_ROW (lane() % 4 == 0)
#define DEPTHS_COME_IN_PAIRS
#include "attention/results.cl"
