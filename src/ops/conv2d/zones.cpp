// Where images are small beside the filter's reach, most products are with padding. Here the result
// is cut into zones in which the same terms lie inside the image, and each is a product of its own.
#include <algorithm>
#include <iterator>

#include "ops/conv2d/phases.hpp"

namespace kernpick::detail {
namespace {

// Each costs a launch.
constexpr std::size_t most_zones_along = 9;

// Of taps, or of the pixels whose sums they make. From one to the next, a term moves by `shift`
// pixels in the source, which is the image that the filter lies over.
struct Run {
  Index first, count, step, shift;

  [[nodiscard]] Run part(Range range) const {
    return {first + range.first * step, range.end - range.first, step, shift};
  }
};

// Along one axis. The first pixel's first tap lies at `origin` of the source.
struct Zone {
  Run pixels, taps;
  Index origin;

  [[nodiscard]] Zone swapped() const { return {taps, pixels, origin}; }
  [[nodiscard]] Index pairs() const { return pixels.count * taps.count; }
};

// Those of the run that lie in a source of this length, if it starts at `origin`.
Range inside(const Run& run, Index origin, Index length) {
  if (run.shift < 0) origin = length - 1 - origin;
  const auto before = [&](Index place) {
    return std::min(ceil_div(std::max<Index>(place - origin, 0), std::abs(run.shift)), run.count);
  };
  return {before(0), before(length)};
}

// Cuts its pixels wherever the taps that are inside change. It gives up on too many.
std::vector<Zone> cut(const Zone& whole, Index length) {
  const auto origin_of = [&](Index pixel) { return whole.origin + pixel * whole.pixels.shift; };
  std::vector<Zone> zones;
  for (Index first = 0; first < whole.pixels.count && zones.size() <= most_zones_along;) {
    const Range taps = inside(whole.taps, origin_of(first), length);
    // By bisection, since a row may have millions of pixels.
    Index end = first + 1;
    for (Index most = whole.pixels.count; end < most;) {
      const Index pixel = (end + most) / 2;
      if (inside(whole.taps, origin_of(pixel), length) == taps) {
        end = pixel + 1;
      } else {
        most = pixel;
      }
    }
    zones.push_back({whole.pixels.part({first, end}), whole.taps.part(taps),
                     origin_of(first) + taps.first * whole.taps.shift});
    first = end;
  }
  return zones;
}

std::vector<Zone> zones_along(const Extent& axis, Direction direction) {
  const Zone whole{
      {0, axis.output, 1, axis.stride}, {0, axis.filter, 1, axis.dilation}, -axis.padding};
  if (direction == Direction::forward) return cut(whole, axis.input);
  std::vector<Zone> zones;
  if (direction == Direction::backprop_weights) {
    for (const Zone& zone : cut(whole.swapped(), axis.input)) zones.push_back(zone.swapped());
    return zones;
  }
  for (const Phase& phase : phases_of(axis)) {
    const Zone of_phase{{phase.first_pixel, phase.pixels, axis.stride, 1},
                        {phase.first_tap, phase.taps, phase.tap_step, -phase.output_step},
                        phase.first_output};
    std::ranges::copy(cut(of_phase, axis.output), std::back_inserter(zones));
  }
  return zones;
}

Product product_of(const Pass& pass, const Zone& y, const Zone& x) {
  const auto& [groups, channels, out_channels, down, across] = pass.geometry;
  const bool backward = pass.direction == Direction::backward;
  const Source source{backward ? pass.outputs() : pass.inputs()},
      sums{backward ? pass.inputs() : pass.outputs()}, filters{pass.filters()};
  Level sources{channels, filters.channel_stride()}, results{out_channels, filters.image_stride()};
  if (backward) std::swap(sources, results);

  const View weights{
      filters.at(y.taps.first, x.taps.first),
      {results},
      filters.in_filter_order(sources, {y.taps.count, y.taps.step * filters.row_stride()},
                              {x.taps.count, x.taps.step * filters.pixel_stride()}),
      out_channels * filters.image_stride()};
  const View patches{source.at(y.origin, x.origin),
                     source.in_filter_order({sources.size, source.channel_stride()},
                                            {y.taps.count, y.taps.shift * source.row_stride()},
                                            {x.taps.count, x.taps.shift * source.pixel_stride()}),
                     {batch_level(pass.batch, source.image_stride()),
                      {y.pixels.count, y.pixels.shift * source.row_stride()},
                      {x.pixels.count, x.pixels.shift * source.pixel_stride()}},
                     sources.size * source.channel_stride()};
  const View pixels{sums.at(y.pixels.first, x.pixels.first),
                    {Level{results.size, sums.channel_stride()}},
                    {batch_level(pass.batch, sums.image_stride()),
                     {y.pixels.count, y.pixels.step * sums.row_stride()},
                     {x.pixels.count, x.pixels.step * sums.pixel_stride()}},
                    results.size * sums.channel_stride()};
  if (pass.direction == Direction::backprop_weights)
    return {groups, pixels, patches.transposed(), weights, {.accumulate = pass.accumulate}};
  return {groups, weights, patches, pixels, pass.epilogue(results.size)};
}

bool has_empty(const std::vector<Zone>& zones) {
  return std::ranges::count(zones, 0, &Zone::pairs) > 0;
}

void add_steps(Plan& plan, const Pass& pass, const MainLoop& loop) {
  const std::vector<Zone> rows = zones_along(pass.geometry.y, pass.direction),
                          columns = zones_along(pass.geometry.x, pass.direction);
  // Some taps never meet the image.
  if (has_empty(rows) || has_empty(columns)) {
    plan.require(support_program(plan.device(), {pass.weights.type}));
    if (!pass.accumulate) clear(plan, pass.weights, pass.geometry.weights());
  }
  for (const Zone& y : rows) {
    for (const Zone& x : columns) {
      if (y.pairs() > 0 && x.pairs() > 0) loop.multiply(plan, product_of(pass, y, x));
    }
  }
  if (pass.direction == Direction::backprop_weights && pass.bias)
    add_bias_gradient(plan, pass.outputs(), pass.bias, pass.accumulate);
}

// Of the pairs of an output and a tap.
double share_inside(const std::vector<Zone>& zones, const Extent& axis) {
  double pairs = 0;
  for (const Zone& zone : zones) pairs += static_cast<double>(zone.pairs());
  return pairs / static_cast<double>(axis.output * axis.filter);
}

}  // namespace

CandidateList<Pass> zones_candidates(const Pass& pass, const Target& target) {
  const Geometry& geometry = pass.geometry;
  if (!target.device.is_cpu) return {.declined = "is for CPUs"};
  if (geometry.y.padding <= 0 && geometry.x.padding <= 0) return {.declined = "needs padding"};
  if (has_many_phases(pass)) return {.declined = "there would be too many zones"};
  const std::vector<Zone> rows = zones_along(geometry.y, pass.direction),
                          columns = zones_along(geometry.x, pass.direction);
  if (std::max(rows.size(), columns.size()) > most_zones_along)
    return {.declined = "there would be too many zones"};
  const bool skips_pixels = pass.direction == Direction::backward && !reaches_every_pixel(geometry);
  if (pass.direction != Direction::backprop_weights &&
      (skips_pixels || has_empty(rows) || has_empty(columns)))
    return {.declined = "some results meet only padding"};

  const Product largest = product_of(pass, std::ranges::max(rows, {}, &Zone::pairs),
                                     std::ranges::max(columns, {}, &Zone::pairs));
  const MainLoops loops = best_loops(largest, target, target.precision);
  // A zone's short rows are slow to pack, so it must save a third of the products.
  const bool is_promising =
      !has_tiny_groups(geometry) &&
      3 * share_inside(rows, geometry.y) * share_inside(columns, geometry.x) < 2;
  CandidateList<Pass> candidates{.declined = loops.declined};
  for (const MainLoop& loop : loops.list) {
    if (!loop.standard) continue;
    candidates.list.push_back(
        {loop.name, is_promising,
         [loop](Plan& plan, const Pass& each) { add_steps(plan, each, loop); }, loop.family});
  }
  return candidates;
}

}  // namespace kernpick::detail
