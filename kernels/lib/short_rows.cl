// The short rows core. A group copies a tile of whole rows into local memory, where each work-item
// goes through rows of its own a column at a time. So no lane idles, and none waits for a sum.
//   WIDTH    rows that a work-item takes abreast, as a vector: 1 on a GPU, and several on a CPU
//   THREADS  work-items in a group
//   TILE     the floats of a tile
//   LENGTH   of the rows, or 0. On a GPU, a loop of a few turns costs more than its arithmetic
#include "lib/channels.cl"
#include "lib/short_rows.h"
#include "lib/transpose8.cl"
#include "lib/view.cl"

#define LENGTH_OR_1 (LENGTH ? LENGTH : 1)
#define Ints WITH_WIDTH(int)
#define TILE_ROOM(name) local float name[TILE] __attribute__((aligned(64)))

typedef struct {
  uint first_row, rows, length;
  uint row_step, column_step;  // in local memory
  Divisor by_length;
} Tile;

#define ROWS_PER_TILE(tiles) \
  (LENGTH ? TILE / (THREADS * LENGTH_OR_1) * THREADS : (tiles).rows_per_tile)

// On a GPU it lies as in the tensor. A CPU's columns are vectors.
INLINE Tile tile_at(const Tiles tiles, uint index) {
  const uint first = index * ROWS_PER_TILE(tiles), length = LENGTH ? LENGTH : tiles.length.value;
  return (Tile){first,
                min(tiles.rows - first, (uint)ROWS_PER_TILE(tiles)),
                length,
                WIDTH > 1 ? 1 : length,
                WIDTH > 1 ? tiles.rows_per_tile : 1,
                tiles.length};
}

INLINE Tile tile_of_group(const Tiles tiles) { return tile_at(tiles, get_group_id(0)); }

// For a kernel that adds up, whose groups are fewer than the tiles. Each turn must end in a
// barrier.
#define FOR_TILES(index, tiles)                                                          \
  for (uint index = get_group_id(0); index <= ((tiles).rows - 1) / ROWS_PER_TILE(tiles); \
       index += get_num_groups(0))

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
#if HAS_NARROW
#define PIECE 8
#else
#define PIECE 4
#endif
#define AT_ONCE (16 / PIECE)  // loads that are in flight together
#define PIECE_AT(room, at) (*(local PASTE(float, PIECE)*)((room) + (at)))

// The elements that move in pieces of 16 bytes. The rest move singly.
INLINE uint in_pieces(const Tile tile, global const Element* start) {
  return IS_ALIGNED(PIECE, start) ? tile.rows * tile.length / PIECE * PIECE : 0;
}

INLINE void fetch_tile(local float* room, const Tile tile, global const Element* tensor) {
  tensor += tile.first_row * tile.length;
  const uint end = in_pieces(tile, tensor), step = THREADS * PIECE;
  for (uint first = get_local_id(0) * PIECE; first < end; first += AT_ONCE * step) {
    PACKED(PIECE) pieces[AT_ONCE];
#pragma unroll
    for (int i = 0; i < AT_ONCE; ++i)
      pieces[i] =
          LOAD_PACKED(PIECE, tensor + (first + i * step < end ? first + i * step : first), true);
#pragma unroll
    for (int i = 0; i < AT_ONCE; ++i) {
      if (first + i * step < end) PIECE_AT(room, first + i * step) = UNPACK(PIECE, pieces[i]);
    }
  }
  for (uint at = end + get_local_id(0); at < tile.rows * tile.length; at += THREADS)
    room[at] = load(tensor + at);
  barrier(CLK_LOCAL_MEM_FENCE);
}

INLINE void put_tile(global Element* tensor, const Tile tile, local const float* room,
                     int accumulate) {
  barrier(CLK_LOCAL_MEM_FENCE);
  if (!tensor) return;
  tensor += tile.first_row * tile.length;
  const uint end = in_pieces(tile, tensor);
#pragma unroll 1
  for (uint at = get_local_id(0) * PIECE; at < end; at += THREADS * PIECE)
    PUT_ALIGNED(PIECE, tensor + at, PIECE_AT(room, at), accumulate);
#pragma unroll 1
  for (uint at = end + get_local_id(0); at < tile.rows * tile.length; at += THREADS)
    put(tensor + at, room[at], accumulate);
}
#else
#define FOR_EIGHT(i) _Pragma("unroll") for (int i = 0; i < 8; ++i)

// The rows that move in squares of 8 x 8. A square may run on into the next row, but not out of the
// tile.
INLINE uint rows_in_squares(const Tile tile) {
  const uint overhang = -tile.length % 8;
  return sub_sat(tile.rows, (overhang + tile.length - 1) / tile.length) / 8 * 8;
}

INLINE void fetch_tile(local float* room, const Tile tile, global const Element* tensor) {
  tensor += tile.first_row * tile.length;
  const size_t length = tile.length, end = rows_in_squares(tile);
  for (size_t row = 0; row < end; row += 8) {
    for (size_t left = 0; left < length; left += 8) {
      float8 square[8];
      FOR_EIGHT(i) square[i] = LOAD(8, tensor + (row + i) * length + left);
      transpose8(square);
      FOR_EIGHT(i) {
        if (left + i < length) vstore8(square[i], 0, room + (left + i) * tile.column_step + row);
      }
    }
  }
  for (uint row = end; row < (tile.rows + WIDTH - 1) / WIDTH * WIDTH; ++row) {
    global const Element* from = tensor + min(row, tile.rows - 1) * length;
    FOR_COLUMNS(column, tile) room[column * tile.column_step + row] = load(from + column);
  }
}

// From right to left, so that what a square spills into the next row is then overwritten.
INLINE void put_tile(global Element* tensor, const Tile tile, local const float* room,
                     int accumulate) {
  if (!tensor) return;
  tensor += tile.first_row * tile.length;
  const size_t length = tile.length, end = accumulate ? 0 : rows_in_squares(tile);
  for (size_t row = 0; row < end; row += 8) {
    for (long left = (length - 1) / 8 * 8; left >= 0; left -= 8) {
      float8 square[8];
      FOR_EIGHT(i) {
        square[i] = vload8(0, room + min((size_t)left + i, length - 1) * tile.column_step + row);
      }
      transpose8(square);
      FOR_EIGHT(i) PUT(8, tensor + (row + i) * length + left, square[i], false);
    }
  }
  FOR_COLUMNS(column, tile) {
    local const float* from = room + column * tile.column_step;
#pragma unroll 8
    for (size_t row = end; row < tile.rows; ++row)
      put(tensor + row * length + column, from[row], accumulate);
  }
}
#endif
