// Winograd convolution for 3x3 and 5x5 filters at stride 1: both operands are transformed to
// points, the matrix core multiplies them point by point, and the products are transformed back.
#include <algorithm>
#include <cmath>

#include "cores/gemm/product.hpp"
#include "ops/conv2d/pass.hpp"
#include "ops/conv2d/toom_cook.hpp"

namespace kernpick::detail::shared {
#include "conv/winograd.h"
}

namespace kernpick::detail {
namespace {

std::string literals(const ToomCook::Matrix& matrix) {
  std::string text;
  for (const auto& row : matrix) {
    for (const double value : row) text += fmt::format("{:.9e}f, ", value);
  }
  return text;
}

// The rms error that the matrix core may have, relative to a typical sum, for the largest error of
// a big tensor to meet the accuracy contract. That is 6 sigma, and more for a sum of few terms.
double allowed_error(const Pass& pass, Index out_side, Index terms, double bound = 1e-4) {
  const ToomCook matrices{out_side, pass.geometry.y.filter};
  const double sigmas = terms < 32 ? 10 : 6;
  return bound / sigmas / matrices.error_gain(pass.direction == Direction::backprop_weights);
}

// The transforms magnify its error, so only the smallest stays within the contract.
bool may_use_tf32(const Pass& pass, const Target& target, Index out_side, Index terms) {
  constexpr double bound_of_tf32 = 5e-3, error_of_tf32 = 3e-4;
  return target.precision == Precision::tf32 && target.device.has(Atom::nvidia_tf32) &&
         allowed_error(pass, out_side, terms, bound_of_tf32) >= error_of_tf32;
}

// One pass at one tile size. Backward is forward with flipped filters and the sides exchanged.
class Winograd {
 public:
  Winograd(const Pass& pass, Index out_side, const Device& device)
      : pass_(pass),
        geometry_(pass.geometry),
        backward_(pass.direction == Direction::backward),
        weights_(pass.direction == Direction::backprop_weights),
        out_side_(out_side),
        lanes_(device.is_cpu ? 8 : 1),
        group_size_(std::min<Index>(device.is_cpu ? 16 : 128, small_group(device))),
        source_(backward_ ? output() : input()),
        result_(backward_ ? input() : output()),
        grid_(tiles_along(result_.size.height, geometry_.y),
              tiles_along(result_.size.width, geometry_.x)) {}

  [[nodiscard]] Index points() const { return side() * side(); }
  [[nodiscard]] Index tiles() const { return volume({pass_.batch, area(grid_)}); }

  [[nodiscard]] Product product(Address source, Address weights, Address result) const {
    const View sources = tile_points(source, source_.channels);
    const View results = tile_points(result, result_.channels);
    Product product =
        weights_
            ? Product{points(), results, sources.transposed(), filter_points(weights)}
            : Product{points(), filter_points(weights, lanes_ == 1).transposed(), sources, results};
    product.allowed_error = allowed_error(pass_, out_side_, product.k());
    return product;
  }

  void add_steps(Plan& plan, const MainLoop& loop) const {
    const Program transforms = program();
    const auto allocate = [&](const View& view) {
      return plan.allocate(volume({points(), view.stride}));
    };
    const Address source = allocate(tile_points({}, source_.channels));
    const Address result = allocate(tile_points({}, result_.channels));
    const Address weights = allocate(filter_points({}));
    const shared::Tiling sources = packed(source_, {-padding(geometry_.y), -padding(geometry_.x)});
    const shared::Tiling results = packed(result_, {0});
    const shared::Filters taps = packed_weights();
    const auto grid = [&](Index items) { return Grid::covering(items, group_size_); };
    const Grid tap_grid = grid(taps.rows * taps.leading_dim / lanes_);

    plan.launch(transforms, "pixels_to_points", grid(sources.items), sources, source_.base, source);
    if (weights_) {
      plan.launch(transforms, "output_to_points", grid(results.items), results, result_.base,
                  result);
      loop.multiply(plan, product(source, weights, result));
      plan.launch(transforms, "points_to_taps", tap_grid, taps, weights, pass_.weights);
      if (pass_.bias) add_bias_gradient(plan, pass_.outputs(), pass_.bias, pass_.accumulate);
    } else {
      plan.launch(transforms, "taps_to_points", tap_grid, taps, pass_.weights, weights);
      loop.multiply(plan, product(source, weights, result));
      plan.launch(transforms, "points_to_output", grid(results.items), results,
                  pass_.epilogue(0).packed(), result, pass_.bias, result_.base);
    }
  }

 private:
  struct Planes {
    Address base;
    Index channels;
    Size2d size;
  };

  [[nodiscard]] Planes input() const {
    return {pass_.input, geometry_.channels, geometry_.input()};
  }
  [[nodiscard]] Planes output() const {
    return {pass_.output, geometry_.out_channels, geometry_.output()};
  }
  [[nodiscard]] Index side() const { return out_side_ + geometry_.y.filter - 1; }

  [[nodiscard]] Index tiles_along(Index size, const Extent& axis) const {
    return ceil_div(size, out_side_ * axis.dilation) * axis.dilation;
  }
  [[nodiscard]] Index padding(const Extent& axis) const {
    return backward_ ? (axis.filter - 1) * axis.dilation - axis.padding : axis.padding;
  }

  // Whole float4s on a GPU, and whole native vectors on a CPU.
  [[nodiscard]] Index leading_dim(Index size) const {
    return round_up(size, std::max<Index>(lanes_, 4));
  }
  // An odd number of cache lines, so that a tile's points do not share a cache set.
  [[nodiscard]] static Index spaced(Index floats) { return round_up(floats, 64) + 32; }

  // For each point, channels by tiles. A GPU's rows end in tiles of zeros.
  [[nodiscard]] View tile_points(Address base, Index channels) const {
    if (lanes_ == 1) {
      return {base,
              {Level{channels, leading_dim(tiles())}},
              {Level{leading_dim(tiles()), 1}},
              spaced(volume({channels, leading_dim(tiles())}))};
    }
    return {base,
            {Level{channels, 1}},
            {batch_level(tiles(), leading_dim(channels))},
            spaced(volume({tiles(), leading_dim(channels)}))};
  }

  // For each point, sources by results; the reverse for their gradient.
  [[nodiscard]] View filter_points(Address base, bool whole_rows = false) const {
    const Index rows = weights_ ? result_.channels : source_.channels;
    const Index columns = weights_ ? source_.channels : result_.channels;
    View view =
        View::dense(base, rows, whole_rows ? leading_dim(columns) : columns, leading_dim(columns));
    view.stride = spaced(view.stride);
    return view;
  }

  [[nodiscard]] shared::Tiling packed(const Planes& planes, Size2d origin) const {
    const View view = tile_points({}, planes.channels);
    const Index blocks = ceil_div(planes.channels, lanes_);
    return {.elements = pass_.batch * planes.channels * area(planes.size),
            .channels = planes.channels,
            .height = planes.size.height,
            .width = planes.size.width,
            .top = origin.height,
            .left = origin.width,
            .tiles = tiles(),
            .per_point = view.stride,
            .per_channel = view.rows.inner().stride,
            .per_tile = view.columns.inner().stride,
            .items = blocks * view.columns.size(),
            .fastest = divisor(lanes_ == 1 ? view.columns.size() : blocks),
            .tiles_x = divisor(grid_.width),
            .tiles_y = divisor(grid_.height),
            .dilation_x = divisor(geometry_.x.dilation),
            .dilation_y = divisor(geometry_.y.dilation)};
  }

  [[nodiscard]] shared::Filters packed_weights() const {
    const View view = filter_points({});
    const Index per_channel = geometry_.taps();
    const Index per_filter = geometry_.channels * per_channel;
    const bool forward = pass_.direction == Direction::forward;
    const Index columns = view.columns.size();
    return {.rows = view.rows.size(),
            .columns = columns,
            .per_row = forward ? per_channel : per_filter,
            .per_column = forward ? per_filter : per_channel,
            .leading_dim = leading_dim(columns),
            .per_point = view.stride,
            .flipped = backward_,
            .accumulate = pass_.accumulate,
            .items_per_row = divisor(leading_dim(columns) / lanes_)};
  }

  [[nodiscard]] Program program() const {
    const ToomCook matrices{out_side_, geometry_.y.filter};
    return Program{"conv/winograd.cl",
                   {{"FILTER_SIDE", geometry_.y.filter},
                    {"OUT_SIDE", out_side_},
                    {"LANES", lanes_},
                    {"PIXEL_MATRIX", literals(matrices.of_pixels)},
                    {"TAP_MATRIX", literals(matrices.of_taps)},
                    {"OUTPUT_MATRIX", literals(matrices.of_output)}}};
  }

  const Pass& pass_;
  const Geometry& geometry_;
  bool backward_, weights_;
  Index out_side_, lanes_, group_size_;
  Planes source_, result_;
  Size2d grid_;
};

}  // namespace

CandidateList<Pass> winograd_candidates(const Pass& pass, const Target& target) {
  const auto& [groups, channels, out_channels, y, x] = pass.geometry;
  if (y.filter != x.filter || (y.filter != 3 && y.filter != 5) || y.stride != 1 || x.stride != 1) {
    return {.declined = "takes 3x3 and 5x5 filters at stride 1"};
  }
  if (groups > 1) return {.declined = "takes no groups"};

  std::vector<Index> out_sides =
      y.filter == 3 ? std::vector<Index>{4, 3, 2} : std::vector<Index>{4, 2};
  std::ranges::stable_sort(out_sides, {}, [&](Index out_side) {
    const Winograd winograd{pass, out_side, target.device};
    return volume({winograd.points(), winograd.tiles()});
  });

  // F(4, 5) has 64 points to a work-item, which a small budget of registers does not hold.
  const bool is_cramped = y.filter == 5 && target.device.registers == RegisterBudget::small;
  const Index standard_side = is_cramped ? 2 : out_sides[0];

  CandidateList<Pass> candidates;
  for (const Index out_side : out_sides) {
    const Winograd tuned{pass, out_side, target.device};
    // Otherwise the transforms cost more than the products that they save.
    const bool promising = std::min(channels, out_channels) >= 32 && tuned.tiles() >= 32;
    const Product product = tuned.product({}, {}, {});
    const auto add = [&](const char* infix, const MainLoop& loop, bool standard) {
      candidates.list.push_back({fmt::format("f{}-{}{}", out_side, infix, loop.name), standard,
                                 [out_side, loop](Plan& plan, const Pass& each) {
                                   Winograd{each, out_side, plan.device()}.add_steps(plan, loop);
                                 },
                                 loop.family});
    };
    const MainLoops loops = best_loops(product, target, Precision::float32);
    candidates.declined = loops.declined;
    std::size_t listed = 0;
    for (const MainLoop& loop : loops.list) {
      if (!loop.standard && (out_side != out_sides[0] || !loop.is_usual)) continue;
      add("", loop, promising && out_side == standard_side && loop.standard && listed++ < 2);
    }
    if (!may_use_tf32(pass, target, out_side, product.k())) continue;
    listed = 0;
    for (const MainLoop& loop : best_loops(product, target, Precision::tf32).list) {
      if (loop.standard) add("tf32-", loop, promising && listed++ == 0);
    }
  }
  return candidates;
}

}  // namespace kernpick::detail
