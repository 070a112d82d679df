// The transforms of Winograd convolution, which computes a square of OUT_SIDE x OUT_SIDE outputs
// from one of SIDE x SIDE pixels with SIDE^2 products. Between the transforms lies one matrix
// product for each of those points.
//   FILTER_SIDE, OUT_SIDE
//   PIXEL_MATRIX, TAP_MATRIX, OUTPUT_MATRIX  SIDE rows each, from a line of values to the points
//   LANES  channels to a work-item: 1 on a GPU, or 8 as a vector on a CPU
#include "conv/winograd_lanes.cl"
#include "lib/epilogue.cl"
#include "lib/view.cl"

#define SIDE (FILTER_SIDE + OUT_SIDE - 1)

typedef Real Square[SIDE * SIDE];

// Multiplies a line by a matrix of SIDE x side, or by its transpose.
INLINE void transform_line(Real* line, const int step, const float* matrix, const int side,
                           const bool to_points) {
  Real result[SIDE];
#pragma unroll
  for (int i = 0; i < (to_points ? SIDE : side); ++i) {
    result[i] = -0.0f;  // which, unlike 0, a compiler may drop from a sum
#pragma unroll
    for (int j = 0; j < (to_points ? side : SIDE); ++j) {
      const float factor = to_points ? matrix[i * side + j] : matrix[j * side + i];
      if (factor != 0) result[i] += factor * line[j * step];
    }
  }
#pragma unroll
  for (int i = 0; i < (to_points ? SIDE : side); ++i) line[i * step] = result[i];
}

INLINE void write_points(global Element* points, int per_point, Square square, const float* matrix,
                         const int side) {
  OUTER_LOOP
  for (int y = 0; y < side; ++y) transform_line(square + y * SIDE, 1, matrix, side, true);
  OUTER_LOOP
  for (int x = 0; x < SIDE; ++x) {
    transform_line(square + x, SIDE, matrix, side, true);
#pragma unroll
    for (int y = 0; y < SIDE; ++y)
      store_lanes(points + (y * SIDE + x) * per_point, square[y * SIDE + x]);
  }
}

INLINE void read_points(Square square, global const Element* points, int per_point,
                        const float* matrix, const int side) {
  OUTER_LOOP
  for (int x = 0; x < SIDE; ++x) {
#pragma unroll
    for (int y = 0; y < SIDE; ++y) {
      square[y * SIDE + x] = load_lanes(points + (y * SIDE + x) * per_point);
    }
    transform_line(square + x, SIDE, matrix, side, false);
  }
  OUTER_LOOP
  for (int y = 0; y < side; ++y) transform_line(square + y * SIDE, 1, matrix, side, false);
}

INLINE int start_along(uint* rest, const Divisor tiles, const Divisor dilation) {
  uint block = next_digit(rest, tiles);
  const int phase = next_digit(&block, dilation);
  return block * OUT_SIDE * dilation.value + phase;
}

// Neighbouring work-items take neighbouring points: tiles on a GPU, channels on a CPU.
INLINE Tile tile_of_item(const Tiling tiles) {
  uint slow = get_global_id(0);
  const int fast = next_digit(&slow, tiles.fastest);
  uint rest = LANES == 1 ? fast : slow;
  Tile tile = {rest < tiles.tiles, LANES == 1 ? slow : fast * LANES};
  tile.points = tile.channel * tiles.per_channel + rest * tiles.per_tile;
  tile.x = start_along(&rest, tiles.tiles_x, tiles.dilation_x) + tiles.left;
  tile.y = start_along(&rest, tiles.tiles_y, tiles.dilation_y) + tiles.top;
  tile.plane = rest * tiles.channels + tile.channel;
  return tile;
}

INLINE void planes_to_points(const Tiling tiles, global const Element* planes,
                             global Element* points, const float* matrix, const int side) {
  if (get_global_id(0) >= tiles.items) return;
  const Tile tile = tile_of_item(tiles);
  Square square;
  OUTER_LOOP
  for (int i = 0; i < side; ++i) {
    load_row(square + i * SIDE, side, planes, tiles, tile, tile.y + i * tiles.dilation_y.value);
  }
  write_points(points + tile.points, tiles.per_point, square, matrix, side);
}

kernel void pixels_to_points(const Tiling tiles, IN(planes), OUT(points)) {
  const float matrix[] = {PIXEL_MATRIX};
  planes_to_points(tiles, START(planes), START(points), matrix, SIDE);
}

kernel void output_to_points(const Tiling tiles, IN(planes), OUT(points)) {
  const float matrix[] = {OUTPUT_MATRIX};
  planes_to_points(tiles, START(planes), START(points), matrix, OUT_SIDE);
}

kernel void points_to_output(const Tiling tiles, const Epilogue epilogue, IN(points), IN(bias),
                             OUT(planes)) {
  const float matrix[] = {OUTPUT_MATRIX};
  const Tile tile = tile_of_item(tiles);
  if (get_global_id(0) >= tiles.items || !tile.exists) return;
  Square square;
  read_points(square, START(points) + tile.points, tiles.per_point, matrix, OUT_SIDE);
  const Real added =
      bias_buffer ? gather_lanes(START(bias) + tile.channel, 1, tiles.channels - tile.channel) : 0;
  OUTER_LOOP
  for (int i = 0; i < OUT_SIDE; ++i) {
#pragma unroll
    for (int j = 0; j < OUT_SIDE; ++j)
      square[i * SIDE + j] = RECTIFY(epilogue, square[i * SIDE + j] + added);
    const int y = tile.y + i * tiles.dilation_y.value;
    if (y < tiles.height)
      store_row(START(planes), square + i * SIDE, tiles, tile, y, epilogue.accumulate);
  }
}

#define TAPS (FILTER_SIDE * FILTER_SIDE)

kernel void taps_to_points(const Filters filters, IN(weights), OUT(points)) {
  const float matrix[] = {TAP_MATRIX};
  uint row = get_global_id(0);
  const int column = next_digit(&row, filters.items_per_row) * LANES;
  if (row >= filters.rows) return;
  const int read_column = min(column, filters.columns - 1);
  global const Element* taps =
      START(weights) + row * filters.per_row + read_column * filters.per_column;
  Square square;
  OUTER_LOOP
  for (int tap = 0; tap < TAPS; ++tap) {
    square[tap / FILTER_SIDE * SIDE + tap % FILTER_SIDE] =
        gather_lanes(taps + (filters.flipped ? TAPS - 1 - tap : tap), filters.per_column,
                     filters.columns - read_column);
  }
  write_points(START(points) + row * filters.leading_dim + column, filters.per_point, square,
               matrix, FILTER_SIDE);
}

kernel void points_to_taps(const Filters filters, IN(points), OUT(weights)) {
  const float matrix[] = {TAP_MATRIX};
  uint row = get_global_id(0);
  const int column = next_digit(&row, filters.items_per_row) * LANES;
  if (row >= filters.rows || column >= filters.columns) return;
  Square square;
  read_points(square, START(points) + row * filters.leading_dim + column, filters.per_point, matrix,
              FILTER_SIDE);
  global Element* taps = START(weights) + row * filters.per_row + column * filters.per_column;
  OUTER_LOOP
  for (int tap = 0; tap < TAPS; ++tap) {
    scatter_lanes(taps + tap, filters.per_column, filters.columns - column,
                  square[tap / FILTER_SIDE * SIDE + tap % FILTER_SIDE], filters.accumulate);
  }
}
