// Convolution and its gradients, by definition. It shares no indexing with the other kernels,
// which are checked against it.
//   input     [batch][groups * channels][height][width]
//   weights   [groups * out_channels][channels][filter_height][filter_width]
//   output    [batch][groups * out_channels][out_height][out_width]
// A tensor that is read may come with a gate: the output of the activation for whose input it is to
// give the gradient; or with GATES_ARE_INPUTS, that input.
//
// A work-item computes a tile of the result: WIDTH channels of one group, as a vector, at PLACES
// places. Both are 1 on a GPU. A CPU would take sixty times the layer's time that way.
#if WIDTH > 1
#define Sums PASTE(float, WIDTH)
#endif
#include "lib/activation.cl"
#include "lib/long_sum.cl"
#include "lib/tensor.cl"
#include "reference/conv.h"

#define FOR_EACH_PLACE(p) _Pragma("unroll") for (int p = 0; p < PLACES; ++p)

typedef union {
  Sums all;
  float each[WIDTH];
} Vector;

typedef struct {
  int image, group;
  int channel, channels;  // the first within its group, and how many exist
  int place, places;
} Tile;

// Of a result of [images][groups][channels][places].
INLINE Tile tile_of(uint item, uint groups, uint channels, uint places) {
  const uint across = (places + PLACES - 1) / PLACES, down = (channels + WIDTH - 1) / WIDTH;
  const uint place = item % across * PLACES, channel = item / across % down * WIDTH;
  const uint plane = item / across / down;
  return (Tile){plane / groups, plane % groups,
                channel,        min(channels - channel, (uint)WIDTH),
                place,          min(places - place, (uint)PLACES)};
}

// Places that do not exist repeat the last one.
INLINE int place_of(const Tile tile, int p) { return tile.place + min(p, tile.places - 1); }

INLINE int offset_of(const ImageStrides strides, int outer, int channel, int y, int x) {
  return outer * strides.outer + channel * strides.channel + y * strides.y + x * strides.x;
}

INLINE float gated(const Conv conv, global const Element* tensor, global const Element* gate,
                   int at) {
  if (!gate) return load(tensor + at);
  return GATES_ARE_INPUTS ? gradient_at(conv.of_gates, load(tensor + at), load(gate + at))
                          : gradient_from_output(conv.of_gates, load(tensor + at), load(gate + at));
}

// One element for each of the tile's channels.
INLINE Sums gather(const Conv conv, const Tile tile, global const Element* tensor,
                   global const Element* gate, int first, int stride) {
  Vector vector;
#pragma unroll
  for (int i = 0; i < WIDTH; ++i)
    vector.each[i] = gated(conv, tensor, gate, first + min(i, tile.channels - 1) * stride);
  return vector.all;
}

INLINE Sums gather_weights(const Tile tile, global const Weight* weights, int first, int stride) {
  Vector vector;
#pragma unroll
  for (int i = 0; i < WIDTH; ++i)
    vector.each[i] = load_weight(weights + first + min(i, tile.channels - 1) * stride);
  return vector.all;
}

// A GPU's work-item would wait for each term's loads in turn, so this adds eight terms at a time.
// It returns how many it has added, which is none on a CPU or with a gate.
INLINE int add_in_eights(LongSum* sum, int terms, global const Weight* weights, int weights_step,
                         global const Element* tensor, global const Element* gate, int first,
                         int step) {
  if (WIDTH > 1 || gate || first < 0) return 0;
  int done = 0;
  for (; done + 8 <= terms; done += 8) {
    float eight = 0;
#pragma unroll
    for (int i = done; i < done + 8; ++i)
      eight += load_weight(weights + i * weights_step) * load(tensor + first + i * step);
    add_term(sum, eight);
  }
  return done;
}

// Adds the bias, activates, and writes a tile of images that are `width` wide.
INLINE void put_tile(const Conv conv, const Tile tile, const LongSum* sums, int first_channel,
                     global const Weight* bias, global Element* result, const ImageStrides strides,
                     int width) {
  Vector values[PLACES];
  FOR_EACH_PLACE(p) values[p].all = value_of(sums[p]);
  for (int i = 0; i < WIDTH && i < tile.channels; ++i) {
    for (int p = 0; p < PLACES && p < tile.places; ++p) {
      const int place = tile.place + p, channel = first_channel + i;
      put(result + offset_of(strides, tile.image, channel, place / width, place % width),
          activated(conv.of_result, values[p].each[i] + (bias ? load(bias + channel) : 0)),
          conv.accumulate);
    }
  }
}

// The places are pixels of the output.
kernel void to_output(uint first_group, const Conv conv, IN(input), IN(gate),
                      IN_AS(Weight, weights), IN_AS(Weight, bias), OUT(output)) {
  const Tile tile = tile_of(item_index(first_group), conv.groups, conv.out_channels,
                            conv.out_height * conv.out_width);
  if ((uint)tile.image >= conv.batch) return;
  const int filter = tile.group * conv.out_channels + tile.channel;

  LongSum sums[PLACES] = {{0}};
  for (int r = 0; r < conv.filter_height; ++r) {
    for (int s = 0; s < conv.filter_width; ++s) {
      int pixels[PLACES];  // in the group's first channel; -1 in the padding
      FOR_EACH_PLACE(p) {
        const int out_y = place_of(tile, p) / conv.out_width;
        const int out_x = place_of(tile, p) % conv.out_width;
        const int y = out_y * conv.stride_y + r * conv.dilation_y - conv.pad_y;
        const int x = out_x * conv.stride_x + s * conv.dilation_x - conv.pad_x;
        const bool exists = y >= 0 && y < conv.height && x >= 0 && x < conv.width;
        pixels[p] =
            exists ? offset_of(conv.input, tile.image, tile.group * conv.channels, y, x) : -1;
      }
      int c = add_in_eights(
          sums, conv.channels, START(weights) + offset_of(conv.weights, filter, 0, r, s),
          conv.weights.channel, START(input), OPTIONAL(gate), pixels[0], conv.input.channel);
      for (; c < conv.channels; ++c) {
        const Sums weights = gather_weights(
            tile, START(weights), offset_of(conv.weights, filter, c, r, s), conv.weights.outer);
        FOR_EACH_PLACE(p) {
          if (pixels[p] < 0) continue;
          add_term(&sums[p], weights * gated(conv, START(input), OPTIONAL(gate),
                                             pixels[p] + c * conv.input.channel));
        }
      }
    }
  }
  put_tile(conv, tile, sums, filter, OPTIONAL(bias), START(output), conv.output, conv.out_width);
}

// The places are pixels of the input.
kernel void to_input(uint first_group, const Conv conv, IN(output), IN(gate),
                     IN_AS(Weight, weights), IN_AS(Weight, bias), OUT(input)) {
  const Tile tile =
      tile_of(item_index(first_group), conv.groups, conv.channels, conv.height * conv.width);
  if ((uint)tile.image >= conv.batch) return;
  const int first_filter = tile.group * conv.out_channels;

  LongSum sums[PLACES] = {{0}};
  for (int r = 0; r < conv.filter_height; ++r) {
    for (int s = 0; s < conv.filter_width; ++s) {
      int outputs[PLACES];  // in the group's first channel; -1 if this tap reaches none
      bool any_exists = false;
      FOR_EACH_PLACE(p) {
        const int top = place_of(tile, p) / conv.width + conv.pad_y - r * conv.dilation_y;
        const int left = place_of(tile, p) % conv.width + conv.pad_x - s * conv.dilation_x;
        const int out_y = top / conv.stride_y, out_x = left / conv.stride_x;
        const bool exists = top >= 0 && top % conv.stride_y == 0 && out_y < conv.out_height &&
                            left >= 0 && left % conv.stride_x == 0 && out_x < conv.out_width;
        outputs[p] = exists ? offset_of(conv.output, tile.image, first_filter, out_y, out_x) : -1;
        any_exists |= exists;
      }
      int f = add_in_eights(
          sums, conv.out_channels,
          START(weights) + offset_of(conv.weights, first_filter, tile.channel, r, s),
          conv.weights.outer, START(output), OPTIONAL(gate), outputs[0], conv.output.channel);
      for (; any_exists && f < conv.out_channels; ++f) {
        const Sums weights = gather_weights(
            tile, START(weights), offset_of(conv.weights, first_filter + f, tile.channel, r, s),
            conv.weights.channel);
        FOR_EACH_PLACE(p) {
          if (outputs[p] < 0) continue;
          add_term(&sums[p], weights * gated(conv, START(output), OPTIONAL(gate),
                                             outputs[p] + f * conv.output.channel));
        }
      }
    }
  }
  put_tile(conv, tile, sums, tile.group * conv.channels + tile.channel, OPTIONAL(bias),
           START(input), conv.input, conv.width);
}

// The tile's channels are filters, and its places are the weights of a filter. On a GPU `lanes`
// work-items share a weight, since weights may be few and their sums long. They take the rows in
// turn, `x_lanes` of them to a row. A null input stands for ones, which gives the bias's gradient.
kernel void to_weights(uint first_group, const Conv conv, uint lanes, uint x_lanes, IN(input),
                       IN(input_gate), IN(output), IN(output_gate), OUT_AS(Weight, weights)) {
  const int taps = conv.filter_height * conv.filter_width;
  const Tile tile = tile_of(item_index(first_group) / lanes, conv.groups, conv.out_channels,
                            conv.channels * taps);
  const int filter = tile.group * conv.out_channels + tile.channel;
  const uint lane = get_local_id(0) % lanes;
  const uint rows = tile.image == 0 ? conv.batch * conv.out_height : 0;
  int c[PLACES], r[PLACES], s[PLACES];
  FOR_EACH_PLACE(p) {
    c[p] = place_of(tile, p) / taps;
    r[p] = place_of(tile, p) % taps / conv.filter_width;
    s[p] = place_of(tile, p) % conv.filter_width;
  }

  LongSum sums[PLACES] = {{0}};
  for (uint row = lane / x_lanes; row < rows; row += lanes / x_lanes) {
    const int n = row / conv.out_height;
    const int out_y = row % conv.out_height;
    for (uint out_x = lane % x_lanes; out_x < conv.out_width; out_x += x_lanes) {
      const Sums outputs =
          gather(conv, tile, START(output), OPTIONAL(output_gate),
                 offset_of(conv.output, n, filter, out_y, out_x), conv.output.channel);
      FOR_EACH_PLACE(p) {
        const int y = out_y * conv.stride_y + r[p] * conv.dilation_y - conv.pad_y;
        const int x = out_x * conv.stride_x + s[p] * conv.dilation_x - conv.pad_x;
        if (y < 0 || y >= conv.height || x < 0 || x >= conv.width) continue;
        const int pixel = offset_of(conv.input, n, tile.group * conv.channels + c[p], y, x);
        add_term(
            &sums[p],
            outputs * (input_buffer ? gated(conv, START(input), OPTIONAL(input_gate), pixel) : 1));
      }
    }
  }

  Vector values[PLACES];
  FOR_EACH_PLACE(p) values[p].all = value_of(sums[p]);
#if WIDTH == 1
  local float room[256];
  values[0].all = sum_over_lanes(room, values[0].all, lane, lanes, 1);
#endif
  if (tile.image != 0 || lane != 0) return;
  for (int i = 0; i < WIDTH && i < tile.channels; ++i) {
    for (int p = 0; p < PLACES && p < tile.places; ++p)
      put(START(weights) + offset_of(conv.weights, filter + i, c[p], r[p], s[p]), values[p].each[i],
          conv.accumulate);
  }
}
