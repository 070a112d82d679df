// Fused attention on any GPU. Work-items form a grid that is 16 wide, and both operands of each
// product pass through local memory a slice at a time, so that it serves any depth.
//   THREADS  in a group
#define ABREAST 16
#define OWN_ROWS (ROWS * ABREAST / THREADS)
#define OWN_COLUMNS 4
#define OWN_DEPTHS (DEPTH / ABREAST)
#include "attention/matrix.cl"

// A work-item has one row where registers are short.
#if OWN_ROWS > 1
#define BY_FOURS _Pragma("unroll 4")
#else
#define BY_FOURS _Pragma("unroll 1")
#endif

#define SLICE 16
#define PADDING 4  // spreads a column over the banks

typedef struct {
  float own[COLUMNS][ROWS + PADDING];  // a slice of the group's rows, or their scores
  float other[SLICE][COLUMNS + PADDING];
} Slices;
typedef local Slices* Room;
#define ROOM(name)                                         \
  local Slices name##_itself __attribute__((aligned(16))); \
  Room name = &name##_itself

typedef struct {
  Matrix matrix;
  int first;
} OwnRows;

INLINE int place_across(void) { return (uint)get_local_id(0) % ABREAST; }
INLINE int place_down(void) { return (uint)get_local_id(0) / ABREAST; }
INLINE int own_row(int r) { return place_down() * OWN_ROWS + r; }
INLINE int own_column(int c) { return place_across() * OWN_COLUMNS + c; }
INLINE int own_depth(int d) { return d / OWN_COLUMNS * COLUMNS + own_column(d % OWN_COLUMNS); }

INLINE void advance(Room* room, const Blocks blocks, bool is_first) {}

INLINE void hold(OwnRows* held, Room room, const int slot, const Matrix matrix, int first) {
  *held = (OwnRows){matrix, first};
}

INLINE void across(Room room, float values[OWN_ROWS], const bool largest) {
  barrier(CLK_LOCAL_MEM_FENCE);
  FOR_ROWS(r) room->own[place_across()][own_row(r)] = values[r];
  barrier(CLK_LOCAL_MEM_FENCE);
  FOR_ROWS(r) values[r] = room->own[0][own_row(r)];
  for (int i = 1; i < ABREAST; ++i) {
    FOR_ROWS(r)
    values[r] =
        largest ? fmax(values[r], room->own[i][own_row(r)]) : values[r] + room->own[i][own_row(r)];
  }
}

// Adds the product of a slice of `own`, from its given row, and of `other`.
INLINE void multiply_slices(float sums[OWN_ROWS][OWN_COLUMNS], Room room, int first) {
  barrier(CLK_LOCAL_MEM_FENCE);
  BY_FOURS for (int i = 0; i < SLICE; ++i) {
    const float4 other = *(local const float4*)&room->other[i][own_column(0)];
    FOR_ROWS(r)
    FOR_COLUMNS(c) sums[r][c] += room->own[first + i][own_row(r)] * ((const float*)&other)[c];
  }
  barrier(CLK_LOCAL_MEM_FENCE);
}

INLINE void compare(float scores[OWN_ROWS][OWN_COLUMNS], Room room, const OwnRows* held,
                    const Blocks blocks, const int which) {
  const Matrix matrix = blocks.matrices[which];
  const int first = blocks.first;
  FOR_ROWS(r) FOR_COLUMNS(c) scores[r][c] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int start = 0; start < matrix.depth; start += SLICE) {
    const int depth = start + place_across();
    FOR_ROWS(r)
    room->own[place_across()][own_row(r)] =
        element_of(held->matrix, held->first + own_row(r), depth);
    BY_FOURS for (int c = place_down(); c < COLUMNS; c += THREADS / ABREAST)
        room->other[place_across()][c] = element_of(matrix, first + c, depth);
    multiply_slices(scores, room, 0);
  }
}

INLINE void combine(float sums[OWN_ROWS][OWN_DEPTHS], Room room,
                    float scores[OWN_ROWS][OWN_COLUMNS], const Blocks blocks, const int which) {
  const Matrix matrix = blocks.matrices[which];
  const int first = blocks.first;
  barrier(CLK_LOCAL_MEM_FENCE);
  FOR_ROWS(r) FOR_COLUMNS(c) room->own[own_column(c)][own_row(r)] = scores[r][c];
#pragma unroll
  for (int part = 0; part < DEPTH / COLUMNS; ++part) {
    float block[OWN_ROWS][OWN_COLUMNS] = {{0}};
    for (int start = 0; start < COLUMNS; start += SLICE) {
      BY_FOURS for (uint at = get_local_id(0); at < SLICE * COLUMNS; at += THREADS)
          room->other[at / COLUMNS][at % COLUMNS] =
          element_of(matrix, first + start + at / COLUMNS, part * COLUMNS + at % COLUMNS);
      multiply_slices(block, room, start);
    }
    FOR_ROWS(r) FOR_COLUMNS(c) sums[r][part * OWN_COLUMNS + c] += block[r][c];
  }
}

#define LEADS_ROW (place_across() == 0)
#include "attention/results.cl"

#include "attention/passes.cl"
