// Direct convolution on a CPU, for layers whose channels are too few for the matrix core.
#include <algorithm>

#include "cores/map.hpp"
#include "cores/reduce.hpp"
#include "ops/conv2d/direct.hpp"

namespace kernpick::detail::shared {
#include "conv/flat.h"
}

namespace kernpick::detail {
namespace {

// conv/flat.cl's arrays, in floats or entries.
constexpr Index room = Index{128} << 10;
constexpr Index most_taps = 4096;
constexpr Index most_phases = 16;
constexpr Index most_weights = Index{32} << 10;

struct Tile {
  Index results, vectors, width;
  Index band_floats;  // the planes of a band should fit in this many, to stay in a cache
};

// One axis of the planes: the positions that are computed, and those beyond that taps reach.
struct Line {
  Index first, count, reach;

  Line(const Extent& axis, bool backward)
      : first(backward ? axis.padding / axis.stride : 0),
        count(backward ? ceil_div(axis.padding + axis.input, axis.stride) - first : axis.output),
        reach((axis.filter - 1) * axis.dilation / axis.stride) {}
};

class Bands {
 public:
  Bands(const Pass& pass, const Tile& tile)
      : pass_(pass),
        tile_(tile),
        backward_(pass.direction == Direction::backward),
        down_(pass.geometry.y, backward_),
        across_(pass.geometry.x, backward_),
        columns_(across_.count) {
    // Rows that are too long for a cache are cut, while the margins stay a small part of them.
    const Index shortest = std::max<Index>(16 * across_.reach, 512);
    while (floats(1) > tile.band_floats && columns_ >= 2 * shortest)
      columns_ = ceil_div(columns_, 2);
  }

  // The stack that a band of so many rows takes.
  [[nodiscard]] Index floats(Index rows) const {
    const auto& [groups, channels, out_channels, y, x] = pass_.geometry;
    const Index phases = y.stride * x.stride;
    const Index results =
        pass_.direction == Direction::backprop_weights ? out_channels : tile_.results;
    return volume({backward_ ? out_channels : channels * phases, plane(rows + down_.reach)}) +
           volume({backward_ ? results * phases : results, plane(rows)});
  }

  // With `units` counting those of the batch, for one group.
  [[nodiscard]] shared::Flat job() const {
    const auto& [groups, channels, out_channels, y, x] = pass_.geometry;
    const Index bands = ceil_div(down_.count, most_rows());
    const Index rows = ceil_div(down_.count, bands), segments = ceil_div(across_.count, columns_);
    const Index image_rows = backward_ ? rows : rows + down_.reach;
    const Index output_rows = backward_ ? rows + down_.reach : rows;
    const shared::Side input{.channels = channels,
                             .height = y.input,
                             .width = x.input,
                             .top = down_.first * y.stride - y.padding,
                             .left = across_.first * x.stride - x.padding,
                             .stride_y = y.stride,
                             .stride_x = x.stride,
                             .columns = backward_ ? columns_ : row_stride(),
                             .rows = image_rows,
                             .plane = plane(image_rows)};
    const shared::Side output{.channels = out_channels,
                              .height = y.output,
                              .width = x.output,
                              .top = backward_ ? down_.first - down_.reach : 0,
                              .left = backward_ ? across_.first - across_.reach : 0,
                              .stride_y = 1,
                              .stride_x = 1,
                              .columns = backward_ ? row_stride() : columns_,
                              .rows = output_rows,
                              .plane = plane(output_rows)};
    return {.source = backward_ ? output : input,
            .result = backward_ ? input : output,
            .backward = backward_,
            .filter_height = y.filter,
            .filter_width = x.filter,
            .dilation_y = y.dilation,
            .dilation_x = x.dilation,
            .row_stride = row_stride(),
            .band_rows = rows,
            .bands = bands,
            .segment_columns = columns_,
            .segments = segments,
            .groups = groups,
            .units = pass_.batch * bands * segments,
            .units_per_item = 0,
            .epilogue = pass_.epilogue(0).packed()};
  }

 private:
  [[nodiscard]] Index row_stride() const { return columns_ + across_.reach; }

  // The last tile may run past the last row. An odd number of cache lines keeps the channels
  // out of each other's cache sets.
  [[nodiscard]] Index plane(Index rows) const {
    return round_up(volume({rows, row_stride()}) + across_.reach + tile_.vectors * tile_.width,
                    32) +
           16;
  }

  // As many as fit the cache, but enough that most of the rows copied are not just the margin.
  [[nodiscard]] Index most_rows() const {
    Index rows = 1;
    while (rows < down_.count &&
           floats(rows + 1) <= (rows < 2 * down_.reach ? room : tile_.band_floats)) {
      ++rows;
    }
    return rows;
  }

  const Pass& pass_;
  Tile tile_;
  bool backward_;
  Line down_, across_;
  Index columns_;  // of a segment
};

Program program_for(const Tile& tile) {
  return Program{"conv/flat.cl",
                 {{"WIDTH", tile.width},
                  {"RESULTS", tile.results},
                  {"VECTORS", tile.vectors},
                  {"ROOM", room},
                  {"MOST_TAPS", most_taps},
                  {"MOST_PHASES", most_phases},
                  {"MOST_WEIGHTS", most_weights}}};
}

// Waking another core costs more than a small problem does.
Index items_wanted(const Plan& plan, const Pass& pass) {
  return static_cast<Index>(
      std::clamp(pass.multiply_adds() / 2e5, 1.0, static_cast<double>(4 * plan.device().cores)));
}

void convolve(Plan& plan, const Pass& pass, const Tile& tile) {
  const bool backward = pass.direction == Direction::backward;
  shared::Flat job = Bands{pass, tile}.job();
  job.units = job.units * job.groups;
  job.units_per_item = ceil_div(job.units, items_wanted(plan, pass));
  plan.launch(program_for(tile), "convolve", {ceil_div(job.units, job.units_per_item), 1}, job,
              backward ? pass.output : pass.input, pass.weights, pass.bias,
              backward ? pass.input : pass.output);
}

void correlate(Plan& plan, const Pass& pass, const Tile& tile) {
  shared::Flat job = Bands{pass, tile}.job();
  const Index wanted =
      std::min(ceil_div(items_wanted(plan, pass), job.groups), room_for_splits(plan, pass));
  job.units_per_item = std::min(ceil_div(job.units, std::max<Index>(wanted, 1)), longest_sum);
  const Index splits = ceil_div(job.units, job.units_per_item);
  in_splits(plan, pass, splits, [&](Address weights, Address bias, bool accumulate) {
    job.epilogue.accumulate = accumulate;
    plan.launch(program_for(tile), "correlate", {splits * job.groups, 1}, job, pass.input,
                pass.output, weights, bias);
  });
}

}  // namespace

CandidateList<Pass> flat_candidates(const Pass& pass, const Device& device) {
  const auto& [groups, channels, out_channels, y, x] = pass.geometry;
  const bool weights = pass.direction == Direction::backprop_weights;
  const Index taps = pass.geometry.taps();
  if (taps > most_taps || y.stride * x.stride > most_phases ||
      (weights ? out_channels * (channels * taps + 1) : std::max(channels, out_channels) * taps) >
          most_weights) {
    return {.declined = "the filters or the stride are too large"};
  }

  const Index width = map_widths(device)[0];
  const Index accumulators = width == 16 ? 24 : 12;
  const Index all_results = pass.direction == Direction::backward ? channels : out_channels;
  const Index results = equal_piece(all_results, accumulators / 3);
  const bool promising = std::min(channels, out_channels) <= 32;
  CandidateList<Pass> candidates{.declined = "a band is too large for its buffer"};
  for (const Index band_floats : {room / 4, room / 16, room}) {
    const Tile tile{results, std::min<Index>(accumulators / results, 9), width, band_floats};
    if (Bands{pass, tile}.floats(1) > room) continue;
    candidates.list.push_back({fmt::format("cpu-{}x{}-{}k", tile.results, tile.vectors * width,
                                           band_floats * float_bytes >> 10),
                               promising && candidates.list.size() < 2,
                               [tile, weights](Plan& plan, const Pass& each) {
                                 (weights ? correlate : convolve)(plan, each, tile);
                               }});
  }
  return candidates;
}

}  // namespace kernpick::detail
