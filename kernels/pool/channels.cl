// Pooling in NHWC, with any window, on the channels core.
//   IS_MAX
//   Winner  an unsigned type that holds any place within a window's reach, and one more value
#include "lib/channels.cl"

#define Sums Real
#include "lib/long_sum.cl"
#include "lib/view.cl"
#include "pool/window.cl"

#define Ints WITH_WIDTH(int)
#define Winners WITH_WIDTH(Winner)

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

INLINE int place_in_window(const Pooling pool, int out_y, int out_x, int y, int x) {
  return (y + pool.pad_y - out_y * pool.stride_y) * reach_x(pool) + x + pool.pad_x -
         out_x * pool.stride_x;
}

// A work-item to a window. Max pooling's gradient runs this first, for the place that wins each
// window. Either result may be null.
kernel void forward(const Pooling pool, const Divisor rows, const Divisor columns,
                    const Divisor vectors, IN(input), OUT(output), OUT_AS(Winner, winners)) {
  const Place at = place_of_item(rows, columns, vectors);
  const int channels = pool.interleaved;
  if (at.image >= pool.planes / channels) return;
  global const Element* image =
      START(input) + at.image * pool.height * pool.width * channels + at.channel;
  const Window window = window_at(pool, at.y, at.x);
  const int result_at = get_global_id(0) * WIDTH;

  AT_ITS_ALIGNMENT(aligned, STARTS_ALIGNED(input) && STARTS_ALIGNED(output)) {
    Real largest = -INFINITY;
    Ints winners = first_pixel(pool, window) < 0
                       ? -1
                       : place_in_window(pool, at.y, at.x, window.top, window.left);
    LongSum sum = {0};
    for (uint y = window.top; y < window.bottom; y += pool.dilation_y) {
      for (uint x = window.left; x < window.right; x += pool.dilation_x) {
        const Real values = load_channels(image + (y * pool.width + x) * channels, aligned);
        // The first of equal elements wins, and the last NaN.
        const Ints wins = values > largest | values != values;
        winners = wins ? place_in_window(pool, at.y, at.x, y, x) : winners;
        largest = wins ? values : largest;
        if (!IS_MAX) add_term(&sum, values);
      }
    }
    const Real result = IS_MAX ? largest : value_of(sum) / divisor_at(pool, at.y, at.x);
    if (output_buffer) put_channels(START(output) + result_at, result, pool.accumulate, aligned);
    if (IS_MAX && winners_buffer)
      *(global Winners*)(START(winners) + result_at) = PASTE(convert_, Winners)(winners);
  }
}

// A work-item to a pixel, which gathers from the windows over it.
kernel void backward(const Pooling pool, const Divisor rows, const Divisor columns,
                     const Divisor vectors, IN(grad_output), IN_AS(Winner, winners),
                     OUT(grad_input)) {
  const Place at = place_of_item(rows, columns, vectors);
  const int channels = pool.interleaved;
  if (at.image >= pool.planes / channels) return;

  AT_ITS_ALIGNMENT(aligned, STARTS_ALIGNED(grad_output) && STARTS_ALIGNED(grad_input)) {
    Real sum = 0;
    FOR_WINDOWS_OVER(pool, at.y, at.x, out_y, out_x) {
      const int window =
          ((at.image * pool.out_height + out_y) * pool.out_width + out_x) * channels + at.channel;
      const Real gradient = load_channels(START(grad_output) + window, aligned);
#if IS_MAX
      const Ints winners =
          WITH_WIDTH(convert_int)(*(global const Winners*)(START(winners) + window));
      sum += winners == place_in_window(pool, out_y, out_x, at.y, at.x) ? gradient : 0;
#else
      sum += gradient / divisor_at(pool, out_y, out_x);
#endif
    }
    put_channels(START(grad_input) + get_global_id(0) * WIDTH, sum, pool.accumulate, aligned);
  }
}
