// Pooling for CPUs, with any window. A work-item takes eight planes as the lanes of a vector, a
// tile of windows at a time.
//   MOST_PIXELS  of a tile, in the input and in the output
#define Sums float8
#include "lib/long_sum.cl"
#include "lib/plane_lanes.cl"
#include "pool/window.cl"

// A rectangle of the work-item's planes.
typedef struct {
  Window sides;
  int plane_height, plane_width;
} Tile;

INLINE int width_of(const Tile tile) { return tile.sides.right - tile.sides.left; }
INLINE int height_of(const Tile tile) { return tile.sides.bottom - tile.sides.top; }

INLINE Tile windows_at(const Pooling pool, int top, int left, int rows, int columns) {
  return (Tile){{top, top + min(rows, pool.out_height - top), left,
                 left + min(columns, pool.out_width - left)},
                pool.out_height,
                pool.out_width};
}

INLINE Tile pixels_under(const Pooling pool, const Window windows) {
  const int top = clamp(windows.top * pool.stride_y - pool.pad_y, 0, pool.height);
  const int left = clamp(windows.left * pool.stride_x - pool.pad_x, 0, pool.width);
  return (Tile){
      {top,
       clamp((windows.bottom - 1) * pool.stride_y - pool.pad_y + reach_y(pool), top, pool.height),
       left,
       clamp((windows.right - 1) * pool.stride_x - pool.pad_x + reach_x(pool), left, pool.width)},
      pool.height,
      pool.width};
}

INLINE int planes_here(const Pooling pool) {
  return min(8, pool.planes - (int)get_global_id(0) * 8);
}

// Whole rows move as one stretch.
INLINE Lanes stretch_of(const Pooling pool, const Tile tile) {
  return (Lanes){planes_here(pool), tile.plane_height * tile.plane_width,
                 width_of(tile) * (width_of(tile) == tile.plane_width ? height_of(tile) : 1)};
}

#define FOR_STRETCHES(done, at, tile, lanes)                                            \
  for (size_t done = 0, at = get_global_id(0) * 8 * (lanes).pitch +                     \
                             (tile).sides.top * (tile).plane_width + (tile).sides.left; \
       done < width_of(tile) * height_of(tile); done += (lanes).pixels, at += (tile).plane_width)

INLINE void import_tile(float8* pixels, global const Element* tensor, const Pooling pool,
                        const Tile tile) {
  const Lanes lanes = stretch_of(pool, tile);
  FOR_STRETCHES(done, at, tile, lanes) import_planes(pixels + done, tensor + at, lanes);
}

INLINE void export_tile(global Element* tensor, const Pooling pool, const Tile tile,
                        const float8* pixels, int accumulate) {
  const Lanes lanes = stretch_of(pool, tile);
  const Epilogue plainly = {.negative_slope = 1, .floor = -INFINITY, .accumulate = accumulate};
  FOR_STRETCHES(done, at, tile, lanes) export_planes(tensor + at, lanes, pixels + done, plainly);
}

// A window, among the pixels of a tile.
typedef struct {
  long first, width, end;
  long step, row_step;
} Taps;

INLINE Taps taps_at(const Pooling pool, const Tile tile, int out_y, int out_x) {
  const Window window = window_at(pool, out_y, out_x);
  const long pitch = width_of(tile), left = window.left - tile.sides.left;
  return (Taps){(window.top - tile.sides.top) * pitch + left, window.right - window.left,
                (window.bottom - tile.sides.top) * pitch + left, pool.dilation_x,
                pool.dilation_y * pitch};
}

#define FOR_TAPS(at, taps)                                                \
  for (long row = (taps).first; row < (taps).end; row += (taps).row_step) \
    for (long at = row; at < row + (taps).width; at += (taps).step)

// The first of equal elements wins, and the last NaN.
INLINE float8 largest_in(const Taps taps, const float8* pixels, int8* winners) {
  float8 largest = -INFINITY;
  *winners = taps.first;
  FOR_TAPS(at, taps) {
    const int8 wins = pixels[at] > largest | pixels[at] != pixels[at];
    *winners = wins ? (int)at : *winners;
    largest = wins ? pixels[at] : largest;
  }
  return largest;
}

INLINE float8 sum_in(const Pooling pool, const Taps taps, const float8* pixels) {
  if (pool.window_height * pool.window_width <= TERMS_IN_A_BLOCK) {
    float8 sum = 0;
    FOR_TAPS(at, taps) sum += pixels[at];
    return sum;
  }
  LongSum sum = {0};
  FOR_TAPS(at, taps) add_term(&sum, pixels[at]);
  return value_of(sum);
}

#define FOR_TILES(top, left, pool, rows, columns)            \
  for (uint top = 0; top < (pool).out_height; top += (rows)) \
    for (uint left = 0; left < (pool).out_width; left += (columns))
#define FOR_PLACES(y, x, tile)                                 \
  for (int y = (tile).sides.top; y < (tile).sides.bottom; ++y) \
    for (int x = (tile).sides.left; x < (tile).sides.right; ++x)

kernel GROUP_SIZE(1) void forward(const Pooling pool, int rows, int columns, IN(input),
                                  OUT(output)) {
  float8 pixels[MOST_PIXELS], results[MOST_PIXELS];
  FOR_TILES(top, left, pool, rows, columns) {
    const Tile windows = windows_at(pool, top, left, rows, columns),
               under = pixels_under(pool, windows.sides);
    import_tile(pixels, START(input), pool, under);
    float8* result = results;
    FOR_PLACES(y, x, windows) {
      const Taps taps = taps_at(pool, under, y, x);
      int8 winners;
      *result++ = pool.is_max ? largest_in(taps, pixels, &winners)
                              : sum_in(pool, taps, pixels) / divisor_at(pool, y, x);
    }
    export_tile(START(output), pool, windows, results, pool.accumulate);
  }
}

// Tiles may overlap, or skip pixels, so each is added to the result.
kernel GROUP_SIZE(1) void backward(const Pooling pool, int rows, int columns, IN(grad_output),
                                   IN(input), OUT(grad_input)) {
  float8 pixels[MOST_PIXELS], gradients[MOST_PIXELS], sums[MOST_PIXELS];
  const long plane = pool.height * pool.width;
  for (long at = 0; !pool.accumulate && at < planes_here(pool) * plane; ++at)
    store(START(grad_input) + get_global_id(0) * 8 * plane + at, 0);
  FOR_TILES(top, left, pool, rows, columns) {
    const Tile windows = windows_at(pool, top, left, rows, columns),
               under = pixels_under(pool, windows.sides);
    if (pool.is_max) import_tile(pixels, START(input), pool, under);
    import_tile(gradients, START(grad_output), pool, windows);
    fill(sums, width_of(under) * height_of(under), 0);
    const float8* next = gradients;
    FOR_PLACES(y, x, windows) {
      const Taps taps = taps_at(pool, under, y, x);
      const float8 gradient = *next++;
      if (pool.is_max) {
        int8 winners;
        largest_in(taps, pixels, &winners);
        FOR_TAPS(at, taps) sums[at] += winners == (int)at ? gradient : 0;
      } else {
        const float8 share = gradient / divisor_at(pool, y, x);
        FOR_TAPS(at, taps) sums[at] += share;
      }
    }
    export_tile(START(grad_input), pool, under, sums, true);
  }
}
