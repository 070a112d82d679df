// How Winograd's transforms reach NCHW planes, for one channel or for a vector of eight.
// In gather_lanes and scatter_lanes, only the first `count` lanes exist.
#include "conv/winograd.h"
#include "lib/tensor.cl"
#include "lib/transpose8.cl"

// A work-item's tile: where it starts in the planes of its image.
typedef struct {
  bool exists;
  int channel, plane, y, x, points;
} Tile;

INLINE int pixel_at(const Tiling tiles, const Tile tile, int y) {
  return ((uint)tile.plane * tiles.height + y) * tiles.width + tile.x;
}

INLINE bool has_column(const Tiling tiles, const Tile tile, int j) {
  return tile.x + j * tiles.dilation_x.value < (uint)tiles.width;
}

#if LANES == 1

typedef float Real;

#define OUTER_LOOP _Pragma("unroll")

INLINE Real load_lanes(global const Element* from) { return load(from); }
INLINE void store_lanes(global Element* to, Real value) { store(to, value); }

INLINE Real gather_lanes(global const Element* from, int stride, int count) { return load(from); }

INLINE void scatter_lanes(global Element* to, int stride, int count, Real value, int accumulate) {
  put(to, value, accumulate);
}

// Whether the row could be moved whole; these move nothing otherwise.
INLINE bool load_whole(Real* row, const int side, global const Element* planes, const Tiling tiles,
                       const Tile tile, int at) {
  return false;
}

INLINE bool store_whole(global Element* to, const Real* row, const Tiling tiles, const Tile tile,
                        int accumulate) {
  if (OUT_SIDE != 4 || !IS_ALIGNED(4, to)) return false;
  const float4 value = {row[0], row[1], row[2], row[3]};
  PUT_ALIGNED(4, to, value, accumulate);
  return true;
}

#else

typedef float8 Real;

// A tile does not fit in registers anyway, and PoCL takes seconds to compile it unrolled.
#define OUTER_LOOP _Pragma("unroll 1")

INLINE Real load_lanes(global const Element* from) { return LOAD_ALIGNED(8, from); }
INLINE void store_lanes(global Element* to, Real value) { STORE_ALIGNED(8, to, value); }

INLINE Real gather_lanes(global const Element* from, int stride, int count) {
  const int8 at = min((int8)(0, 1, 2, 3, 4, 5, 6, 7), count - 1) * stride;
  return (Real)(load(from), load(from + at.s1), load(from + at.s2), load(from + at.s3),
                load(from + at.s4), load(from + at.s5), load(from + at.s6), load(from + at.s7));
}

INLINE void scatter_lanes(global Element* to, int stride, int count, Real value, int accumulate) {
  float lanes[LANES];
  vstore8(value, 0, lanes);
  for (int i = 0; i < min(count, LANES); ++i) put(to + i * stride, lanes[i], accumulate);
}

// Reads eight pixels of eight planes wherever that stays inside the tensor, and drops those that
// are not the row's.
INLINE bool load_whole(Real* row, const int side, global const Element* planes, const Tiling tiles,
                       const Tile tile, int at) {
  const long plane = tiles.height * tiles.width;
  if (tiles.dilation_x.value != 1 || at < 0 || at + 7 * plane + 8 > tiles.elements) return false;
  float8 block[8];
#pragma unroll
  for (int i = 0; i < 8; ++i) block[i] = LOAD(8, planes + at + i * plane);
  transpose8(block);
#pragma unroll
  for (int j = 0; j < side; ++j) row[j] = has_column(tiles, tile, j) ? block[j] : 0;
  return true;
}

INLINE bool store_whole(global Element* to, const Real* row, const Tiling tiles, const Tile tile,
                        int accumulate) {
  if (OUT_SIDE != 4 || tile.channel + LANES > tiles.channels) return false;
  float8 block[8] = {row[0], row[1], row[2], row[3]};
  transpose8(block);
#pragma unroll
  for (int i = 0; i < 8; ++i, to += tiles.height * tiles.width) {
    PUT(4, to, block[i].lo, accumulate);
  }
  return true;
}

#endif

// Pixels outside the planes are zero.
INLINE void load_row(Real* row, const int side, global const Element* planes, const Tiling tiles,
                     const Tile tile, int y) {
  const bool inside = tile.exists && (uint)y < tiles.height;
  const int at = pixel_at(tiles, tile, y);
  if (inside && load_whole(row, side, planes, tiles, tile, at)) return;
#pragma unroll
  for (int j = 0; j < side; ++j) {
    row[j] = inside && has_column(tiles, tile, j)
                 ? gather_lanes(planes + (int)(at + j * tiles.dilation_x.value),
                                tiles.height * tiles.width, tiles.channels - tile.channel)
                 : 0;
  }
}

INLINE void store_row(global Element* planes, const Real* row, const Tiling tiles, const Tile tile,
                      int y, int accumulate) {
  global Element* to = planes + pixel_at(tiles, tile, y);
  if (tiles.dilation_x.value == 1 && has_column(tiles, tile, OUT_SIDE - 1) &&
      store_whole(to, row, tiles, tile, accumulate)) {
    return;
  }
#pragma unroll
  for (int j = 0; j < OUT_SIDE; ++j) {
    if (!has_column(tiles, tile, j)) break;
    scatter_lanes(to + j * tiles.dilation_x.value, tiles.height * tiles.width,
                  tiles.channels - tile.channel, row[j], accumulate);
  }
}
