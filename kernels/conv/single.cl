// A whole convolution in one launch, straight from memory. A tile is some places of one phase by
// some filters. Its work-items, the lanes, take the terms in turn, and add up at the end.
//   THREADS  in a group
//   AT_ONCE  terms whose loads are in flight together
#include "conv/single.h"
#include "lib/epilogue.cl"
#include "lib/view.cl"

#define RESULTS (TILE_SIDE * TILE_SIDE)

// Where a phase starts in each tensor.
typedef struct {
  uint pixel, tap, result;
} Phase;

INLINE Phase next_phase(uint* number, const Slide slide) {
  const uint phase = next_digit(number, slide.phases), tap = slide.first_tap + phase;
  const bool wraps = tap >= slide.phases.value;
  return (Phase){slide.first + wraps, wraps ? tap - slide.phases.value : tap, phase};
}

typedef struct {
  uint y, x, source;  // of its first tap, which may lie outside the source
  int result;         // negative if there is no such place
} Place;

INLINE Place place_at(const Correlation job, const Phase down, const Phase across, uint index) {
  const uint i = next_digit(&index, job.x.places), j = next_digit(&index, job.y.places);
  const uint y = down.pixel + j * job.y.stride, x = across.pixel + i * job.x.stride;
  const uint row = down.result + j * job.y.phases.value,
             column = across.result + i * job.x.phases.value;
  const bool exists = index < job.images & row < job.y.result_size & column < job.x.result_size;
  const uint image = exists ? index : 0;
  const int result =
      image * job.result_image_step + row * job.y.steps.result + column * job.x.steps.result;
  return (Place){y, x,
                 image * job.source_image_step + y * job.y.steps.source + x * job.x.steps.source,
                 exists ? result : -1};
}

// What one term of the sums multiplies, for each place and for each filter.
typedef struct {
  float pixels[TILE_SIDE], weights[TILE_SIDE];
} Term;

INLINE Term load_term(const Correlation job, const Phase down, const Phase across, uint index,
                      global const Element* source, const Place places[TILE_SIDE],
                      global const Element* filters, const uint starts[TILE_SIDE]) {
  const bool is_in_sum = index < job.depth;
  uint channel = job.channels_are_last ? next_digit(&index, job.channels) : 0;
  const uint s = next_digit(&index, job.x.taps), r = next_digit(&index, job.y.taps);
  channel += index;
  const uint row = down.tap + r * job.y.phases.value, column = across.tap + s * job.x.phases.value;
  const bool exists = is_in_sum & row < job.y.filter_size & column < job.x.filter_size;
  const uint y = r * job.y.dilation, x = s * job.x.dilation;
  const uint pixel =
      channel * job.source_channel_step + y * job.y.steps.source + x * job.x.steps.source;
  const uint weight =
      channel * job.filter_channel_step + row * job.y.steps.filter + column * job.x.steps.filter;
  Term term;
#pragma unroll
  for (int i = 0; i < TILE_SIDE; ++i) {
    const bool is_inside =
        exists & places[i].y + y < job.y.source_size & places[i].x + x < job.x.source_size;
    // Each load is from a valid place, so that none has a branch.
    const float value = load(source + (is_inside ? places[i].source + pixel : 0));
    const float factor = load(filters + (starts[i] + (exists ? weight : 0)));
    term.pixels[i] = is_inside ? value : 0;
    term.weights[i] = exists ? factor : 0;
  }
  return term;
}

kernel GROUP_SIZE(THREADS) void correlate(const Correlation job, IN(source), IN(filters),
                                          IN_AS(Weight, bias), OUT_AS(Result, result)) {
  local float room[RESULTS][THREADS];
  const uint item = get_local_id(0), lanes = 1 << job.lane_bits, tiles = THREADS >> job.lane_bits;
  const uint lane = job.lanes_are_adjacent ? item & (lanes - 1) : item * lanes / THREADS;
  const uint tile = get_group_id(0) * tiles +
                    (job.lanes_are_adjacent ? item >> job.lane_bits : item & (tiles - 1));

  uint group = min(tile, job.tiles - 1u);
  const uint first_filter = next_digit(&group, job.filter_tiles);
  const uint first_place = next_digit(&group, job.place_tiles) * TILE_SIDE;
  const Phase across = next_phase(&group, job.x), down = next_phase(&group, job.y);
  // A tile's filters are spread out, so that neighbouring tiles take neighbours.
  Place places[TILE_SIDE];
  uint starts[TILE_SIDE];
#pragma unroll
  for (int i = 0; i < TILE_SIDE; ++i) {
    places[i] = place_at(job, down, across, first_place + i);
    starts[i] = min(first_filter + i * job.filter_tiles.value, job.filters - 1u) * job.filter_step;
  }

  float sums[RESULTS] = {0};
  for (uint first = lane; first < job.depth; first += AT_ONCE * lanes) {
    Term terms[AT_ONCE];
#pragma unroll
    for (int i = 0; i < AT_ONCE; ++i) {
      terms[i] =
          load_term(job, down, across, first + i * lanes, START(source) + group * job.group.source,
                    places, START(filters) + group * job.group.filter, starts);
    }
#pragma unroll
    for (int i = 0; i < AT_ONCE * RESULTS; ++i) {
      sums[i % RESULTS] += terms[i / RESULTS].pixels[i % RESULTS / TILE_SIDE] *
                           terms[i / RESULTS].weights[i % TILE_SIDE];
    }
  }

  for (uint reach = lanes / 2; reach > 0; reach /= 2) {
    if (lane >= reach & lane < 2 * reach) {
#pragma unroll
      for (int i = 0; i < RESULTS; ++i) room[i][item] = sums[i];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane < reach) {
#pragma unroll
      for (int i = 0; i < RESULTS; ++i)
        sums[i] += room[i][item + reach * (job.lanes_are_adjacent ? 1 : tiles)];
    }
  }
  if (lane > 0 | tile >= job.tiles) return;
#pragma unroll
  for (int j = 0; j < TILE_SIDE; ++j) {
    const uint filter = first_filter + j * job.filter_tiles.value;
    if (filter >= job.filters) break;
    const float offset = row_bias(job.epilogue, OPTIONAL(bias), group, filter);
    global Result* channel =
        START(result) + (group * job.group.result + filter * job.result_channel_step);
#pragma unroll
    for (int i = 0; i < TILE_SIDE; ++i) {
      if (places[i].result >= 0)
        store_result(job.epilogue, channel + places[i].result, sums[i * TILE_SIDE + j] + offset);
    }
  }
}
