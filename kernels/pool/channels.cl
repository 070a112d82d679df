// Pooling in NHWC, on the channels core.
//   IS_MAX
//   Winner  an unsigned type that holds any place within a window's reach, and one more value
//   WINDOW_H, WINDOW_W, STRIDE_Y, STRIDE_X  of a small window with no dilation; else not defined
//   THREADS  in a group
#include "lib/channels.cl"

#define Sums Real
#include "lib/long_sum.cl"
#include "lib/view.cl"
#include "pool/window.cl"

#define Ints WITH_WIDTH(int)
#define Winners WITH_WIDTH(Winner)

// A small window's loops are unrolled, so that its loads are in flight together.
#ifdef WINDOW_H
#define UNROLL _Pragma("unroll")
#else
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

// Places must come in order. The first of equal elements wins, and the last NaN.
INLINE Found with_rival(const Found found, Real values, int place) {
  const Ints wins = values > found.values | values != values;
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

// A work-item to a window.
kernel void forward(const Pooling given, const Divisor rows, const Divisor columns,
                    const Divisor vectors, IN(input), OUT(output), OUT_AS(Winner, winners)) {
  const Pooling pool = specialised(given);
  const Place at = place_of_item(rows, columns, vectors);
  const int channels = pool.interleaved;
  if (at.image * channels >= pool.planes) return;
  global const Element* image =
      START(input) + at.image * pool.height * pool.width * channels + at.channel;
  const int top = at.y * pool.stride_y - pool.pad_y, left = at.x * pool.stride_x - pool.pad_x;
  const Window window = window_at(pool, at.y, at.x);
  const int first =
      first_pixel(pool, window) < 0 ? -1 : (window.top - top) * reach_x(pool) + window.left - left;

  AT_ITS_ALIGNMENT(aligned, STARTS_ALIGNED(input) && STARTS_ALIGNED(output)) {
    Found found = {(Real)-INFINITY, (Ints)first};
    LongSum sum = {0};
    UNROLL for (int r = 0; r < pool.window_height; ++r) {
      UNROLL for (int s = 0; s < pool.window_width; ++s) {
        const int down = r * pool.dilation_y, across = s * pool.dilation_x;
        const bool inside = (uint)(top + down) < pool.height & (uint)(left + across) < pool.width;
        const Real values =
            inside   ? load_channels(image + ((top + down) * pool.width + left + across) * channels,
                                     aligned)
            : IS_MAX ? -INFINITY
                     : 0;
        if (IS_MAX) found = with_rival(found, values, down * reach_x(pool) + across);
        if (!IS_MAX) add_term(&sum, values);
      }
    }
    if (!IS_MAX) found.values = value_of(sum);
    store_found(pool, found, divisor_at(pool, at.y, at.x), OPTIONAL(output), OPTIONAL(winners),
                get_global_id(0) * WIDTH, aligned);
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

// Global pooling. A group takes some columns, which are vectors of channels, of one image. Its
// lanes, a power of two, take the pixels in turn.
kernel GROUP_SIZE(THREADS) void forward_in_teams(const Pooling pool, uint columns,
                                                 const Divisor blocks, IN(input), OUT(output),
                                                 OUT_AS(Winner, winners)) {
  local Found room[THREADS];
  const uint item = get_local_id(0), lane = item / columns, lanes = THREADS / columns;
  const uint channels = pool.interleaved;
  uint image = get_group_id(0);
  const uint channel = (next_digit(&image, blocks) * columns + item % columns) * WIDTH;
  const uint pixels = pool.height * pool.width, own_pixels = channel < channels ? pixels : 0;
  global const Element* start = START(input) + image * pixels * channels + channel;

  Found found = {(Real)-INFINITY, (Ints)lane};
  LongSum sum = {0};
  AT_ITS_ALIGNMENT(aligned, STARTS_ALIGNED(input)) {
    for (uint first = lane; first < own_pixels; first += 4 * lanes) {
      Real four = 0;
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        const uint pixel = first + i * lanes;
        const Real values = pixel < pixels ? load_channels(start + pixel * channels, aligned)
                            : IS_MAX       ? -INFINITY
                                           : 0;
        if (IS_MAX) found = with_rival(found, values, pixel);
        four += values;
      }
      if (!IS_MAX) add_term(&sum, four);
    }
  }
  if (!IS_MAX) found.values = value_of(sum);
  room[item] = found;
  for (uint reach = lanes / 2; reach > 0; reach /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane < reach) room[item] = merged(room[item], room[item + reach * columns]);
  }
  if (lane == 0 && channel < channels)
    store_found(pool, room[item], pixels, OPTIONAL(output), OPTIONAL(winners),
                image * channels + channel, false);
}

// A work-item to a pixel, which gathers from the windows over it.
kernel void backward(const Pooling given, const Divisor rows, const Divisor columns,
                     const Divisor vectors, const Divisor stride_y, const Divisor stride_x,
                     IN(grad_output), IN_AS(Winner, winners), OUT(grad_input)) {
  const Pooling pool = specialised(given);
  const Place at = place_of_item(rows, columns, vectors);
  const int channels = pool.interleaved;
  if (at.image * channels >= pool.planes) return;
  const int last_y = quotient(at.y + pool.pad_y, stride_y),
            last_x = quotient(at.x + pool.pad_x, stride_x);

  AT_ITS_ALIGNMENT(aligned, STARTS_ALIGNED(grad_output) && STARTS_ALIGNED(grad_input)) {
    Real sum = 0;
    UNROLL for (uint up = 0; up * pool.stride_y < reach_y(pool); ++up) {
      UNROLL for (uint back = 0; back * pool.stride_x < reach_x(pool); ++back) {
        const int out_y = last_y - up, out_x = last_x - back;
        const int down = at.y + pool.pad_y - out_y * pool.stride_y,
                  across = at.x + pool.pad_x - out_x * pool.stride_x;
        const bool is_over = (uint)out_y < pool.out_height & (uint)out_x < pool.out_width &
                             down < reach_y(pool) & across < reach_x(pool);
        const int window =
            ((at.image * pool.out_height + out_y) * pool.out_width + out_x) * channels + at.channel;
        const Real gradient = is_over ? load_channels(START(grad_output) + window, aligned) : 0;
#if IS_MAX
        const Winners winners =
            is_over ? *(global const Winners*)(START(winners) + window) : (Winners)0;
        sum += WITH_WIDTH(convert_int)(winners) == down * reach_x(pool) + across ? gradient : 0;
#else
        sum += gradient * (is_over ? 1 / divisor_at(pool, out_y, out_x) : 0);
#endif
      }
    }
    put_channels(START(grad_input) + get_global_id(0) * WIDTH, sum, pool.accumulate, aligned);
  }
}
