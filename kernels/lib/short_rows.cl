// The short rows core. A group copies a tile of whole rows into local memory, where each work-item
// goes through rows of its own a column at a time. So no lane idles, and none waits for a sum.
//   WIDTH    rows that a work-item takes abreast, as a vector: 1 on a GPU, and several on a CPU
//   THREADS  work-items in a group
//   TILE     the floats of a tile
#include "lib/channels.cl"
#include "lib/short_rows.h"
#include "lib/view.cl"

#define Ints WITH_WIDTH(int)
#define TILE_ROOM(name) local float name[TILE] __attribute__((aligned(64)))

typedef struct {
  uint first_row, rows, length;
  uint row_step, column_step;  // in local memory
  Divisor by_length;
} Tile;

// A GPU's rows lie an odd distance apart, which spreads them over the banks. A CPU's columns are
// vectors.
INLINE Tile tile_of_group(const Tiles tiles) {
  const uint first = get_group_id(0) * tiles.rows_per_tile, length = tiles.length.value;
  return (Tile){first,
                min(tiles.rows - first, (uint)tiles.rows_per_tile),
                length,
                WIDTH > 1 ? 1 : length | 1,
                WIDTH > 1 ? tiles.rows_per_tile : 1,
                tiles.length};
}

#define FOR_OWN_ROWS(row, tile) \
  for (uint row = get_local_id(0) * WIDTH; row < (tile).rows; row += THREADS * WIDTH)
#define FOR_COLUMNS(column, tile) for (int column = 0; column < (tile).length; ++column)
#define FOR_ABREAST(i) _Pragma("unroll") for (int i = 0; i < WIDTH; ++i)
#define CELL(room, tile, row, column) \
  (*(local Real*)((room) + ((row) * (tile).row_step + (column) * (tile).column_step)))

// The index in the tensor of one of the rows abreast. Those past the tile's end repeat its last.
INLINE uint row_at(const Tile tile, uint row, int i) {
  return tile.first_row + min(row + i, tile.rows - 1);
}

INLINE Ints rows_at(const Tile tile, uint row) {
  int rows[WIDTH];
  FOR_ABREAST(i) rows[i] = row_at(tile, row, i);
  return vector_of(rows);
}

// These take an array that has a number for each row.
INLINE Ints load_integers(global const Integer* array, const Tile tile, uint row) {
  int values[WIDTH];
  FOR_ABREAST(i) values[i] = load_integer(array + row_at(tile, row, i));
  return vector_of(values);
}
INLINE Real load_reals(global const Wide* array, const Tile tile, uint row) {
  float values[WIDTH];
  FOR_ABREAST(i) values[i] = load(array + row_at(tile, row, i));
  return vector_of(values);
}
INLINE void store_reals(global Wide* array, const Tile tile, uint row, Real values) {
  FOR_ABREAST(i) store(array + row_at(tile, row, i), ((const float*)&values)[i]);
}

// With zeros for the rows past the tile's end.
INLINE Real of_existing(const Tile tile, uint row, Real values) {
  const int offsets[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  return vector_of(offsets) < (int)(tile.rows - row) ? values : 0;
}

INLINE float sum_abreast(Real values) {
  float sum = 0;
  FOR_ABREAST(i) sum += ((const float*)&values)[i];
  return sum;
}

// The whole group must call fetch_tile and put_tile. The second takes a null tensor too.
#if WIDTH == 1
#define AT_ONCE 8  // loads that are in flight together

INLINE uint place_of(const Tile tile, uint element) {
  return element + quotient(element, tile.by_length) * (tile.row_step - tile.length);
}

INLINE void fetch_tile(local float* room, const Tile tile, global const Element* tensor) {
  tensor += tile.first_row * tile.length;
  const uint elements = tile.rows * tile.length;
  for (uint first = get_local_id(0); first < elements; first += AT_ONCE * THREADS) {
    float values[AT_ONCE];
#pragma unroll
    for (int i = 0; i < AT_ONCE; ++i)
      values[i] = load(tensor + min(first + i * THREADS, elements - 1));
#pragma unroll
    for (int i = 0; i < AT_ONCE; ++i) {
      if (first + i * THREADS < elements) room[place_of(tile, first + i * THREADS)] = values[i];
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);
}

INLINE void put_tile(global Element* tensor, const Tile tile, local const float* room,
                     int accumulate) {
  barrier(CLK_LOCAL_MEM_FENCE);
  if (!tensor) return;
  tensor += tile.first_row * tile.length;
#pragma unroll 4
  for (uint at = get_local_id(0); at < tile.rows * tile.length; at += THREADS)
    put(tensor + at, room[place_of(tile, at)], accumulate);
}
#else
INLINE void fetch_tile(local float* room, const Tile tile, global const Element* tensor) {
  FOR_OWN_ROWS(row, tile) {
    FOR_COLUMNS(column, tile) {
      float values[WIDTH];
      FOR_ABREAST(i) values[i] = load(tensor + (size_t)row_at(tile, row, i) * tile.length + column);
      CELL(room, tile, row, column) = vector_of(values);
    }
  }
}

INLINE void put_tile(global Element* tensor, const Tile tile, local const float* room,
                     int accumulate) {
  if (!tensor) return;
  tensor += tile.first_row * tile.length;
  FOR_COLUMNS(column, tile) {
    local const float* from = room + column * tile.column_step;
#pragma unroll 8
    for (size_t row = 0; row < tile.rows; ++row)
      put(tensor + row * tile.length + column, from[row], accumulate);
  }
}
#endif
