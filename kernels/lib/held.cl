// The held core: a team keeps its row in registers, and so reads it once. A work-item has a few
// pieces, which lie beside its neighbours'.
//   WIDTH   elements in a piece: those of 16 or of 4 bytes if they divide the row's length, or 1
//   PIECES  of a work-item
//   IS_FULL  whether every row has all of the pieces
#include "lib/channels.cl"
#include "lib/team.cl"

#define FOR_PIECES(i) _Pragma("unroll") for (int i = 0; i < PIECES; ++i)

INLINE uint column_of(const Team team, int piece) {
  return (piece * team.lanes + team.lane) * WIDTH;
}
INLINE bool has_piece(const Team team, int piece) {
  return IS_FULL ? team.length > 0 : column_of(team, piece) < team.length;
}

// The number times 1, so that its load is waited for here. NVIDIA's GPUs track loads by a few
// counters, and a later wait could be for a row that is fetched ahead too.
#define AWAITED(number) ((number)*get_work_dim())

// Pieces past the row's end are zeros.
typedef struct {
  PACKED(WIDTH) pieces[PIECES];
} Held;

INLINE Held fetch_pieces(global const Element* row, const Team team, const bool aligned) {
  Held held;
  FOR_PIECES(i)
  held.pieces[i] = has_piece(team, i) ? LOAD_PACKED(WIDTH, row + column_of(team, i), aligned) : 0;
  return held;
}

INLINE Held fetch_row(global const Element* row, const Team team) {
  return NEEDS_ALIGNMENT && IS_ALIGNED(WIDTH, row) ? fetch_pieces(row, team, true)
                                                   : fetch_pieces(row, team, false);
}

// With one branch, so that the second does not wait for the first.
INLINE void fetch_rows(Held held[2], global const Element* first, global const Element* second,
                       const Team team) {
  AT_ITS_ALIGNMENT(aligned, IS_ALIGNED(WIDTH, first) && IS_ALIGNED(WIDTH, second)) {
    held[0] = fetch_pieces(first, team, aligned);
    held[1] = fetch_pieces(second, team, aligned);
  }
}

INLINE void unpack_row(Real values[PIECES], const Held held) {
  FOR_PIECES(i) values[i] = UNPACK(WIDTH, held.pieces[i]);
}

INLINE void put_row(global Element* row, const Team team, const Real values[PIECES],
                    int accumulate) {
  AT_ITS_ALIGNMENT(aligned, IS_ALIGNED(WIDTH, row)) {
    FOR_PIECES(i) {
      if (has_piece(team, i))
        put_channels(row + column_of(team, i), values[i], accumulate, aligned);
    }
  }
}

INLINE WITH_WIDTH(int) columns_of(const Team team, int piece) {
  const int offsets[] = {0, 1, 2, 3, 4, 5, 6, 7};
  return vector_of(offsets) + (int)column_of(team, piece);
}

#if WIDTH == 8
#define FOLD(join, piece) FOLD_FOUR(join, join(piece.s0123, piece.s4567))
#elif WIDTH == 4
#define FOLD FOLD_FOUR
#elif WIDTH == 2
#define FOLD(join, piece) join((piece).s0, (piece).s1)
#else
#define FOLD(join, piece) (piece)
#endif
#define FOLD_FOUR(join, four) join(join((four).s0, (four).s2), join((four).s1, (four).s3))
#define PLUS(a, b) ((a) + (b))

INLINE float sum_of_piece(Real piece) { return FOLD(PLUS, piece); }
// NaN is passed over.
INLINE float largest_of_piece(Real piece) { return FOLD(fmax, piece); }
