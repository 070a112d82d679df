// Pooling in NHWC, on the channels core.
//   IS_MAX
//   Winner  an unsigned type that holds any place within a window's reach, and one more value
//   WINDOW_H, WINDOW_W, STRIDE_Y, STRIDE_X  of a small window with no dilation; else not defined
//   CELL_H, CELL_W  the pixels whose gradients a work-item gathers: the stride, or 1
//   THREADS  in a group
#include "lib/channels.cl"

#define Sums Real
#include "lib/long_sum.cl"
#include "lib/view.cl"
#include "pool/window.cl"

#define Ints WITH_WIDTH(int)
#define Winners WITH_WIDTH(Winner)
#define NO_PLACE (-2)  // not even that of a window with no winner

// A small window's loops are unrolled, so that its loads are in flight together.
#ifdef WINDOW_H
#define IS_SMALL 1
#define UNROLL _Pragma("unroll")
#else
#define IS_SMALL 0
#define UNROLL _Pragma("unroll 1")
#endif

INLINE Pooling specialised(Pooling pool) {
#ifdef WINDOW_H
  pool.window_height = WINDOW_H, pool.window_width = WINDOW_W;
  pool.stride_y = STRIDE_Y, pool.stride_x = STRIDE_X;
  pool.dilation_y = pool.dilation_x = 1;
#endif
  return pool;
}

// A work-item's place in a grid of pixels or of windows.
typedef struct {
  int channel, x, y;
  uint image;
} Place;

INLINE Place place_of_item(const Divisor rows, const Divisor columns, const Divisor vectors) {
  Place place = {.image = get_global_id(0)};
  place.channel = next_digit(&place.image, vectors) * WIDTH;
  place.x = next_digit(&place.image, columns);
  place.y = next_digit(&place.image, rows);
  return place;
}

// What a window has given so far: its sum, or its largest values and their places in its reach.
typedef struct {
  Real values;
  Ints winners;
} Found;

// Places must come in order. The first of equal elements wins, and NaN is passed over. Callers find
// NaN in a sum of sizes, which takes fewer instructions, and then go through the places again.
INLINE Found with_rival(const Found found, Real values, int place) {
  return (Found){fmax(found.values, values), values > found.values ? place : found.winners};
}

// The last NaN wins.
INLINE Found with_nan(const Found found, Real values, int place) {
  const Ints wins = values != values;
  return (Found){wins ? values : found.values, wins ? place : found.winners};
}

// Max pooling's gradient runs a forward kernel first, for the winners. Either result may be null.
INLINE void store_found(const Pooling pool, const Found found, float divisor,
                        global Element* output, global Winner* winners, int at,
                        const bool aligned) {
  if (output)
    put_channels(output + at, IS_MAX ? found.values : found.values * (1 / divisor), pool.accumulate,
                 aligned);
  if (IS_MAX && winners) *(global Winners*)(winners + at) = PASTE(convert_, Winners)(found.winners);
}

typedef struct {
  Real values;
  int place;
} Tap;

// Each load is from a pixel of the image, so that none has a branch.
INLINE Tap load_tap(const Pooling pool, global const Element* image, int top, int left, int r,
                    int s, const bool aligned) {
  const int row = top + r * pool.dilation_y, column = left + s * pool.dilation_x;
  const int y = clamp(row, 0, pool.height - 1), x = clamp(column, 0, pool.width - 1);
  const Real values = load_channels(image + (y * pool.width + x) * pool.interleaved, aligned);
  // A window with no dilation has the nearest pixel too, and a maximum may meet that twice.
  const bool counts = (IS_MAX && IS_SMALL) || (y == row & x == column);
  return (Tap){counts ? values : IS_MAX ? -INFINITY : 0, (y - top) * reach_x(pool) + x - left};
}

// A work-item to a window. One of the results is null.
INLINE void pool_window(const Pooling given, const Place at, global const Element* input,
                        global Element* output, global Winner* winners, const bool finds_winners,
                        const bool aligned) {
  const Pooling pool = specialised(given);
  global const Element* image =
      input + at.image * pool.height * pool.width * pool.interleaved + at.channel;
  const int top = at.y * pool.stride_y - pool.pad_y, left = at.x * pool.stride_x - pool.pad_x;
  const Window window = window_at(pool, at.y, at.x);
  const int first =
      first_pixel(pool, window) < 0 ? -1 : (window.top - top) * reach_x(pool) + window.left - left;

  Found found = {(Real)-INFINITY, (Ints)first};
  Real sizes = 0;
  LongSum sum = {0};
  UNROLL for (int r = 0; r < pool.window_height; ++r) {
    UNROLL for (int s = 0; s < pool.window_width; ++s) {
      const Tap tap = load_tap(pool, image, top, left, r, s, aligned);
      if (!IS_MAX) add_term(&sum, tap.values);
      found = with_rival(found, tap.values, tap.place);
      sizes += fabs(tap.values);
    }
  }
  found.values = !IS_MAX ? value_of(sum) : sizes != sizes ? sizes : found.values;
  if (finds_winners && ANY(sizes != sizes)) {
#pragma unroll 1
    for (int i = 0; i < pool.window_height * pool.window_width; ++i) {
      const Tap tap =
          load_tap(pool, image, top, left, i / pool.window_width, i % pool.window_width, aligned);
      found = with_nan(found, tap.values, tap.place);
    }
  }
  store_found(pool, found, divisor_at(pool, at.y, at.x), output, winners, get_global_id(0) * WIDTH,
              aligned);
}

kernel void forward(const Pooling pool, const Divisor rows, const Divisor columns,
                    const Divisor vectors, IN(input), OUT(output), OUT_AS(Winner, winners)) {
  const Place at = place_of_item(rows, columns, vectors);
  if (at.image * pool.interleaved >= pool.planes) return;
  AT_ITS_ALIGNMENT(aligned, STARTS_ALIGNED(input) && STARTS_ALIGNED(output)) {
    if (IS_MAX && winners_buffer) {
      pool_window(pool, at, START(input), 0, START(winners), true, aligned);
    } else {
      pool_window(pool, at, START(input), START(output), 0, false, aligned);
    }
  }
}

// Of two work-items that took a window's places in turn.
INLINE Found merged(const Found a, const Found b) {
  if (!IS_MAX) return (Found){a.values + b.values, a.winners};
  const Ints is_nan = b.values != b.values, is_later = b.winners > a.winners;
  const Ints wins = a.values != a.values ? is_nan & is_later
                                         : is_nan | b.values > a.values |
                                               (b.values == a.values & b.winners < a.winners);
  return (Found){wins ? b.values : a.values, wins ? b.winners : a.winners};
}

// Global pooling. A group takes some columns, which are vectors of channels, of a stretch of one
// image. Its lanes, a power of two, take the pixels in turn. If an image has several stretches,
// what they find goes to `partial`.
kernel GROUP_SIZE(THREADS) void forward_in_teams(const Pooling pool, uint columns,
                                                 const Divisor blocks, const Divisor stretches,
                                                 uint stretch_length, IN(input), OUT(output),
                                                 OUT_AS(Winner, winners), OUT_AS(float, partial)) {
  local Found room[THREADS];
  const uint item = get_local_id(0), lane = item / columns, lanes = THREADS / columns;
  const uint channels = pool.interleaved;
  uint image = get_group_id(0);
  const uint channel = (next_digit(&image, blocks) * columns + item % columns) * WIDTH;
  const uint stretch = image, begin = next_digit(&image, stretches) * stretch_length;
  const uint pixels = pool.height * pool.width,
             end = channel < channels ? min(begin + stretch_length, pixels) : 0;
  global const Element* start = START(input) + image * pixels * channels + channel;

  Found found = {(Real)-INFINITY, (Ints)(begin + lane)};
  Real sizes = 0;
  LongSum sum = {0};
  AT_ITS_ALIGNMENT(aligned, STARTS_ALIGNED(input)) {
    for (uint first = begin + lane; first < end; first += 4 * lanes) {
      Real four = 0;
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        // Past the end it takes the last pixel again, which changes no maximum.
        const uint pixel = min(first + i * lanes, end - 1);
        const Real values = load_channels(start + pixel * channels, aligned);
        if (IS_MAX) found = with_rival(found, values, pixel);
        four += IS_MAX ? fabs(values) : first + i * lanes < end ? values : 0;
      }
      if (IS_MAX) sizes += four;
      if (!IS_MAX) add_term(&sum, four);
    }
    for (uint pixel = begin + lane; ANY(sizes != sizes) && pixel < end; pixel += lanes)
      found = with_nan(found, load_channels(start + pixel * channels, aligned), pixel);
  }
  if (!IS_MAX) found.values = value_of(sum);
  room[item] = found;
  for (uint reach = lanes / 2; reach > 0; reach /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane < reach) room[item] = merged(room[item], room[item + reach * columns]);
  }
  if (lane > 0 || channel >= channels) return;
  if (partial_buffer) {
    ((global Found*)START(partial))[(stretch * channels + channel) / WIDTH] = room[item];
  } else {
    store_found(pool, room[item], pixels, OPTIONAL(output), OPTIONAL(winners),
                image * channels + channel, false);
  }
}

// A group to each vector of each image, whose work-items take a stretch each.
kernel GROUP_SIZE(THREADS) void merge_stretches(const Pooling pool, uint stretches,
                                                IN_AS(float, partial), OUT(output),
                                                OUT_AS(Winner, winners)) {
  local Found room[THREADS];
  const uint item = get_local_id(0), vector = get_group_id(0), vectors = pool.interleaved / WIDTH;
  global const Found* found = (global const Found*)START(partial) +
                              vector / vectors * stretches * vectors + vector % vectors;
  if (item < stretches) room[item] = found[item * vectors];
  for (uint reach = THREADS / 2; reach > 0; reach /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item < reach && item + reach < stretches)
      room[item] = merged(room[item], room[item + reach]);
  }
  if (item == 0)
    store_found(pool, room[0], pool.height * pool.width, OPTIONAL(output), OPTIONAL(winners),
                vector * WIDTH, false);
}

// A window's gradient, and its winners.
INLINE Found load_window(global const Element* gradient, global const Winner* winners, int at,
                         const bool aligned) {
  return (Found){
      load_channels(gradient + at, aligned),
      IS_MAX ? WITH_WIDTH(convert_int)(*(global const Winners*)(winners + at)) : (Ints)0};
}

// Adds what the window gives to one place of its reach.
INLINE Real with_share(Real sum, const Found window, int place, float divisor) {
  return !IS_MAX                   ? sum + window.values * (1 / divisor)
         : window.winners == place ? sum + window.values
                                   : sum;
}

// A work-item to a cell of the padded image, which gathers from the windows over it.
kernel void backward(const Pooling given, const Divisor rows, const Divisor columns,
                     const Divisor vectors, const Divisor stride_y, const Divisor stride_x,
                     IN(grad_output), IN_AS(Winner, winners), OUT(grad_input)) {
  const Pooling pool = specialised(given);
  const Place at = place_of_item(rows, columns, vectors);
  const int channels = pool.interleaved;
  if (at.image * channels >= pool.planes) return;
  const int cell_y = at.y + pool.pad_y / CELL_H, cell_x = at.x + pool.pad_x / CELL_W;
  const int top = cell_y * CELL_H, left = cell_x * CELL_W;
  const int last_y = CELL_H > 1 ? cell_y : quotient(top, stride_y),
            last_x = CELL_W > 1 ? cell_x : quotient(left, stride_x);

  AT_ITS_ALIGNMENT(aligned, STARTS_ALIGNED(grad_output) && STARTS_ALIGNED(grad_input)) {
    Real sums[CELL_H * CELL_W] = {0};
    UNROLL for (uint up = 0; up * pool.stride_y < reach_y(pool); ++up) {
      UNROLL for (uint back = 0; back * pool.stride_x < reach_x(pool); ++back) {
        const int out_y = last_y - up, out_x = last_x - back;
        const bool exists = (uint)out_y < pool.out_height & (uint)out_x < pool.out_width;
        const int index =
            exists ? (at.image * pool.out_height + out_y) * pool.out_width + out_x : 0;
        Found window =
            load_window(START(grad_output), START(winners), index * channels + at.channel, aligned);
        if (!IS_MAX) window.values = exists ? window.values : 0;
        const float divisor = exists ? divisor_at(pool, out_y, out_x) : 1;
#pragma unroll
        for (int i = 0; i < CELL_H * CELL_W; ++i) {
          const int down = top + i / CELL_W - out_y * pool.stride_y,
                    across = left + i % CELL_W - out_x * pool.stride_x;
          if (down < reach_y(pool) & across < reach_x(pool))
            sums[i] = with_share(sums[i], window, exists ? down * reach_x(pool) + across : NO_PLACE,
                                 divisor);
        }
      }
    }
#pragma unroll
    for (int i = 0; i < CELL_H * CELL_W; ++i) {
      const uint y = top + i / CELL_W - pool.pad_y, x = left + i % CELL_W - pool.pad_x;
      if (y >= pool.height | x >= pool.width) continue;
      const uint pixel = (at.image * pool.height + y) * pool.width + x;
      put_channels(START(grad_input) + (pixel * channels + at.channel), sums[i], pool.accumulate,
                   aligned);
    }
  }
}

// Global pooling's. A work-item takes every `lanes`th pixel of an image.
kernel void backward_globally(const Pooling pool, const Divisor one, const Divisor lanes,
                              const Divisor vectors, IN(grad_output), IN_AS(Winner, winners),
                              OUT(grad_input)) {
  const Place at = place_of_item(one, lanes, vectors);
  const uint channels = pool.interleaved, pixels = pool.height * pool.width;
  if (at.image * channels >= pool.planes) return;
  global Element* image = START(grad_input) + at.image * pixels * channels + at.channel;
  AT_ITS_ALIGNMENT(aligned, STARTS_ALIGNED(grad_output) && STARTS_ALIGNED(grad_input)) {
    const Found window =
        load_window(START(grad_output), START(winners), at.image * channels + at.channel, aligned);
    for (uint pixel = at.x; pixel < pixels; pixel += lanes.value)
      put_channels(image + pixel * channels, with_share(0, window, pixel, pixels), pool.accumulate,
                   aligned);
  }
}
