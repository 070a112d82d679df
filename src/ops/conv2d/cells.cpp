// A result of few channels leaves most of a tile empty, and the backward pass of a stride takes a
// product for each phase. Here one forward pass gives a whole cell of the result's pixels as its
// channels, with a larger filter that is partly zeros. A last pass lays the cells out.
#include <numeric>

#include "cores/channels.hpp"
#include "ops/conv2d/sub_images.hpp"

namespace kernpick::detail::shared {
#include "conv/cells.h"
}

namespace kernpick::detail {
namespace {

// One axis of the layer, in cells that each stand for `outputs` of its outputs.
struct CellAxis {
  Extent own;
  Index outputs;
  bool backward;

  [[nodiscard]] Index pixels() const { return backward ? outputs * own.stride : outputs; }
  // Of the pass that gives the cells.
  [[nodiscard]] Extent extent() const {
    const Index reach = (own.filter - 1) * own.dilation;
    if (!backward) {
      return {own.input, (outputs - 1) * own.stride + reach + 1, ceil_div(own.output, outputs),
              own.padding, outputs * own.stride};
    }
    // The outputs before a cell's own that reach into it, and the last that does.
    const Index before = std::max<Index>(reach - own.padding, 0) / own.stride;
    const Index last = (pixels() - 1 + own.padding) / own.stride;
    return {own.output, before + last + 1, ceil_div(own.input, pixels()), before, outputs};
  }
  [[nodiscard]] shared::CellAxis packed(Index step) const {
    return {.pixels = divisor(pixels()),
            .taps = divisor(extent().filter),
            .dilation = divisor(own.dilation),
            .first = backward ? own.padding + extent().padding * own.stride : 0,
            .per_pixel = backward ? 1 : -own.stride,
            .per_tap = backward ? -own.stride : 1,
            .filter = own.filter,
            .step = step};
  }
};

class Cells {
 public:
  Cells(const Pass& pass, Size2d outputs)
      : pass_(pass),
        backward_(pass.direction == Direction::backward),
        y_{pass.geometry.y, outputs.height, backward_},
        x_{pass.geometry.x, outputs.width, backward_},
        source_(backward_ ? pass.outputs() : pass.inputs()),
        result_(backward_ ? pass.inputs() : pass.outputs()),
        cell_{{}, 1, result_.channels, {y_.pixels(), x_.pixels()}, pass.layout} {}

  [[nodiscard]] Size2d size() const { return cell_.size; }

  // Its weights and its sums are not allocated yet.
  [[nodiscard]] Pass forward() const {
    constexpr Index vector = 8;
    return {.direction = Direction::forward,
            .geometry = {1, source_.channels, round_up(cell_.elements(), vector), y_.extent(),
                         x_.extent()},
            .batch = pass_.batch,
            .input = source_.base,
            .weights = {.type = pass_.type()},
            .output = {},
            .layout = pass_.layout};
  }

  void add_steps(Plan& plan, const MainLoop& loop) const {
    Pass inner = forward();
    inner.weights = plan.allocate(inner.geometry.weights(), pass_.type());
    inner.output = plan.allocate(int32(inner.outputs().elements()));
    const Device& device = plan.device();
    const Index width = vector_width(device);
    const Program program =
        Program{"conv/cells.cl", {{"WIDTH", width}, needs_alignment(device, width)}}.storing(
            {pass_.type(), result_.base.type, (pass_.bias ? pass_.bias : result_.base).type});
    const shared::CellFilters filters = packed_filters(inner);
    const shared::CellResults results = packed_results(inner.outputs(), width);
    plan.launch(program, "spread_filters", Grid::covering(filters.items, small_group(device)),
                filters, pass_.weights, inner.weights);
    multiply_patches(plan, inner, loop);
    plan.launch(program, "lay_out_cells", Grid::covering(results.items, small_group(device)),
                results, inner.output, pass_.bias, result_.base);
  }

 private:
  [[nodiscard]] Index vector_width(const Device& device) const {
    if (!result_.is_channels_last()) return 1;
    return channel_width(device, result_.base.type,
                         std::gcd(cell_.row_stride(), result_.row_stride()), 8);
  }

  [[nodiscard]] shared::CellFilters packed_filters(const Pass& inner) const {
    const Images own = pass_.filters();
    return {.y = y_.packed(own.row_stride()),
            .x = x_.packed(own.pixel_stride()),
            .sources = divisor(source_.channels),
            .results = divisor(result_.channels),
            .items = inner.geometry.weights(),
            .channels_last = own.is_channels_last(),
            .filters = cell_.elements(),
            .per_source = backward_ ? own.image_stride() : own.channel_stride(),
            .per_result = backward_ ? own.channel_stride() : own.image_stride()};
  }

  [[nodiscard]] shared::CellResults packed_results(const Images& sums, Index width) const {
    return {.items = result_.elements() / width,
            .vectors = divisor(result_.row_stride() / width),
            .lines = divisor(result_.size.height),
            .planes = divisor(result_.channels / result_.pixel_stride()),
            .cell_length = divisor(cell_.row_stride()),
            .cell_height = divisor(cell_.size.height),
            .channels = divisor(result_.pixel_stride()),
            .per_image = sums.image_stride(),
            .per_plane = cell_.channel_stride() * sums.channel_stride(),
            .per_row_of_cells = sums.row_stride(),
            .per_cell = sums.pixel_stride(),
            .per_line = cell_.row_stride() * sums.channel_stride(),
            .per_element = sums.channel_stride(),
            .epilogue = pass_.epilogue(result_.channels).packed()};
  }

  const Pass& pass_;
  bool backward_;
  CellAxis y_, x_;
  Images source_, result_, cell_;
};

// A tile's cost for each term of its sums: it fetches the pixels, and multiplies whole blocks.
double cost_of_a_term(Index channels) {
  return static_cast<double>(block_lines + round_up(channels, block_lines));
}

// For each of the layer's outputs.
double cost(const Pass& pass, Size2d outputs) {
  const Geometry cells = Cells{pass, outputs}.forward().geometry;
  return static_cast<double>(volume({cells.y.filter, cells.x.filter})) *
         cost_of_a_term(cells.out_channels) / static_cast<double>(area(outputs));
}

// Cheapest first.
std::vector<Size2d> shapes_of_cells(const Pass& pass) {
  std::vector<Size2d> shapes;
  for (const Index height : {1, 2, 4, 8}) {
    for (const Index width : {1, 2, 4, 8}) {
      if (height <= pass.geometry.y.output && width <= pass.geometry.x.output)
        shapes.emplace_back(height, width);
    }
  }
  std::ranges::stable_sort(shapes, {}, [&](Size2d outputs) { return cost(pass, outputs); });
  // A cell of one pixel is the pass itself, and any that is dearer is pointless.
  const auto is_one_pixel = [&](Size2d outputs) { return area(Cells{pass, outputs}.size()) == 1; };
  shapes.erase(std::ranges::find_if(shapes, is_one_pixel), shapes.end());
  shapes.resize(std::min<std::size_t>(shapes.size(), 3));
  return shapes;
}

bool is_promising(const Pass& pass, const Target& target, Size2d outputs) {
  const auto& [groups, channels, out_channels, y, x] = pass.geometry;
  const bool backward = pass.direction == Direction::backward;
  if (backward && y.stride * x.stride >= 8) return true;
  // The other loops have narrow tiles too, and no multiplications to spare for the zeros.
  if (!runs_on_block_loops(pass.type(), target)) return false;
  const double plain = static_cast<double>(pass.geometry.taps()) *
                       cost_of_a_term(backward ? channels : out_channels);
  return cost(pass, outputs) < 0.7 * plain;
}

CandidateList<Pass> list_cells(const Pass& pass, const Target& target) {
  const std::vector<Size2d> shapes = shapes_of_cells(pass);
  if (shapes.empty()) return {.declined = "the result has channels enough, and one phase"};
  CandidateList<Pass> candidates{.declined = "the filter of a cell would be too large"};
  for (const Size2d outputs : shapes) {
    const Pass inner = Cells{pass, outputs}.forward();
    const Geometry& cells = inner.geometry;
    if (volume({cells.channels, cells.out_channels, cells.y.filter, cells.x.filter}) > max_elements)
      continue;
    const MainLoops loops = best_loops(typical_product(inner), target, target.precision);
    candidates.declined = loops.declined;
    for (const MainLoop& loop : loops.list) {
      if (!loop.standard) continue;
      const bool standard =
          outputs == shapes[0] && candidates.list.size() < 2 && is_promising(pass, target, outputs);
      candidates.list.push_back({fmt::format("{}x{}-{}", outputs.height, outputs.width, loop.name),
                                 standard,
                                 [=](Plan& plan, const Pass& each) {
                                   Cells{each, outputs}.add_steps(plan, loop);
                                 },
                                 loop.family});
    }
  }
  return candidates;
}

}  // namespace

CandidateList<Pass> cells_candidates(const Pass& pass, const Target& target) {
  if (pass.direction == Direction::backprop_weights)
    return {.declined = "takes the forward and backward passes"};
  if (pass.geometry.groups > 1) return {.declined = "takes no groups"};
  if (!has_sub_images(pass)) return list_cells(pass, target);
  // Under a dilated filter, neighbouring pixels have no terms in common.
  CandidateList<Pass> candidates = list_cells(over_sub_images(pass), target);
  for (CandidateFor<Pass>& candidate : candidates.list) {
    candidate.add_steps = [inner = candidate.add_steps](Plan& plan, const Pass& each) {
      in_sub_images(plan, each, inner);
    };
  }
  return candidates;
}

}  // namespace kernpick::detail
