// The rows core: a team of work-items shares a row. It goes through the row once for each sum that
// it needs and once to write, and caches serve all but the first pass. A work-item takes a chunk of
// 16 elements at a time, in pieces that lie beside its neighbours'.
//   WIDTH    floats in a piece: 1, 4 or 8 on a GPU; 16 on a CPU, where a team is one work-item
//   SINGLY   how far to unroll the loops that move a chunk a float at a time
//   IS_ROOMY  whether the registers allow the quicker ways to load single elements
#include "lib/team.cl"
#include "lib/tensor.cl"

typedef float16 Chunk;

#if WIDTH == 8
#define VECTORS_OF(split) (split).halves
#else
#define VECTORS_OF(split) (split).vectors
#endif

// Oclgrind's search for uninitialised values follows neither .hi nor a literal that joins vectors.
typedef union {
  Chunk whole;
  float8 halves[2];
  float4 vectors[4];
} Split;

// The team, for only the start of its row.
INLINE Team shortened(Team team, uint length) {
  team.extent = team.length = min(team.length, length);
  team.has_vectors &= team.length % VECTOR == 0;
  return team;
}

#define FOR_CHUNKS(at, team) \
  for (uint at = (team).lane * WIDTH; at < (team).length; at += 16 * (team).lanes)

// On a CPU, a ragged row's last chunk overlaps the one before it, and so still moves as a vector.
INLINE uint overlap_at(const Team team, uint at) {
  return WIDTH == 16 && team.extent >= 16 ? sub_sat(at + 16, team.extent) : 0;
}
INLINE bool is_overlapping_vector(const Team team) {
  return WIDTH == 16 && team.step == 1 && team.length >= 16 && team.length == team.extent;
}

// Where element i of a chunk lies in its row; for a number or a vector. Those that overlap count as
// past its end.
#define COLUMN_AT(team, at, i) \
  ((i) < overlap_at(team, at)  \
       ? UINT_MAX              \
       : (at)-overlap_at(team, at) + (i) / WIDTH * (WIDTH * (team).lanes) + (i) % WIDTH)

INLINE uint16 columns_at(const Team team, uint at) {
  return COLUMN_AT(team, at, ((uint16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15)));
}

// Whether none of the chunk is past the row's end, so that no element needs a test of its own.
INLINE bool is_inside(const Team team, uint at) {
  return at + (16 - WIDTH) * team.lanes + WIDTH <= team.length;
}

// The chunk with `fill` for the elements past the row's end.
INLINE Chunk within(const Team team, uint at, Chunk chunk, float fill) {
  if (is_inside(team, at)) return chunk;
  return columns_at(team, at) < team.length ? chunk : fill;
}

// Whether the pieces can move as vectors. A GPU needs them aligned.
INLINE bool is_whole(const Team team, bool narrow, global void* row, uint at) {
  if (WIDTH == 16) return team.step == 1 && is_inside(team, at);
  return WIDTH > 1 && team.has_vectors && is_aligned(VECTOR, narrow, row);
}

// Widening would give a conditional load a branch, and the next one would wait for it. So 16 bits
// are loaded in any case, if need be from a place that exists.
#define load_chunk(row, team, at, fill) load_typed_chunk(TYPED(row), team, at, fill)
INLINE Chunk load_typed_chunk(bool narrow, global void* row, const Team team, uint at, float fill) {
  if (is_whole(team, narrow, row, at)) {
    if (WIDTH == 16) return load16(narrow, ELEMENT_AT(narrow, row, at));
    Split split;
#pragma unroll
    for (int i = 0; i < 16 / VECTOR; ++i) {
      const uint column = at + VECTOR * i * team.lanes;
      const bool exists = column < team.length;
      global void* piece = ELEMENT_AT(narrow, row, exists || !narrow ? column : 0);
      VECTORS_OF(split)[i] = exists || narrow ? PASTE(load_aligned, VECTOR)(narrow, piece) : fill;
      if (!exists) VECTORS_OF(split)[i] = fill;
    }
    return split.whole;
  }
  if (is_overlapping_vector(team))
    return within(team, at, load16(narrow, ELEMENT_AT(narrow, row, team.length - 16)), fill);
  float values[16];
  if (WIDTH == 1 && IS_ROOMY && is_inside(team, at)) {
#pragma unroll
    for (uint i = 0; i < 16; ++i)
      values[i] = load_aligned(narrow, ELEMENT_AT(narrow, row, (at + i * team.lanes) * team.step));
    return vload16(0, values);
  }
#pragma unroll SINGLY
  for (uint i = 0; i < 16; ++i) {
    const uint column = COLUMN_AT(team, at, i);
    const bool exists = column < team.length;
    if (narrow && IS_ROOMY) {
      const float value =
          load_aligned(narrow, ELEMENT_AT(narrow, row, (exists ? column : at) * team.step));
      values[i] = exists ? value : fill;
    } else {
      values[i] = exists ? load_aligned(narrow, ELEMENT_AT(narrow, row, column * team.step)) : fill;
    }
  }
  return vload16(0, values);
}

#define store_chunk(row, team, at, chunk, accumulate) \
  store_typed_chunk(TYPED(row), team, at, chunk, accumulate)
INLINE void store_typed_chunk(bool narrow, global void* row, const Team team, uint at, Chunk chunk,
                              int accumulate) {
  if (accumulate) chunk += load_typed_chunk(narrow, row, team, at, 0);
  const Split split = {chunk};
  if (WIDTH == 16 && is_whole(team, narrow, row, at)) {
    store16(narrow, ELEMENT_AT(narrow, row, at), chunk);
  } else if (is_overlapping_vector(team)) {
    global void* last = ELEMENT_AT(narrow, row, team.length - 16);
    store16(narrow, last, columns_at(team, at) < team.length ? chunk : load16(narrow, last));
  } else if (is_whole(team, narrow, row, at)) {
#pragma unroll
    for (int i = 0; i < 16 / VECTOR; ++i) {
      const uint column = at + VECTOR * i * team.lanes;
      if (column >= team.length) continue;
      PASTE(store_aligned, VECTOR)(narrow, ELEMENT_AT(narrow, row, column), VECTORS_OF(split)[i]);
    }
  } else {
    float values[16];
    vstore16(chunk, 0, values);
#pragma unroll SINGLY
    for (uint i = 0; i < 16; ++i) {
      const uint column = COLUMN_AT(team, at, i);
      if (column < team.length)
        store_aligned(narrow, ELEMENT_AT(narrow, row, column * team.step), values[i]);
    }
  }
}

INLINE float sum_of(Chunk chunk) {
  Split split = {chunk};
  split.halves[0] += split.halves[1];
  const float4 four = split.vectors[0] + split.vectors[1];
  return (four.s0 + four.s2) + (four.s1 + four.s3);
}

// NaN is passed over.
INLINE float largest_of(Chunk chunk) {
  Split split = {chunk};
  split.halves[0] = fmax(split.halves[0], split.halves[1]);
  const float4 four = fmax(split.vectors[0], split.vectors[1]);
  return fmax(fmax(four.s0, four.s2), fmax(four.s1, four.s3));
}
