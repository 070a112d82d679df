// A layer so small that launches set its time, in a single one. The other families spend theirs on
// padded copies, and on a product for each phase of a stride.
#include <algorithm>
#include <bit>

#include "ops/conv2d/pass.hpp"

namespace kernpick::detail::shared {
#include "conv/single.h"
}

namespace kernpick::detail {
namespace {

// One group of a tensor, with its axes in the roles that a forward pass gives them.
struct Operand {
  Operand(const Images& whole, Level of_images, Level of_channels, Index to_next_group)
      : base(whole.base),
        images(of_images),
        channels(of_channels),
        y{whole.size.height, whole.row_stride()},
        x{whole.size.width, whole.pixel_stride()},
        group_step(to_next_group) {}

  static Operand of_images(const Images& all, Index groups) {
    const Level channels{all.channels / groups, all.channel_stride()};
    return {all, {all.count, all.image_stride()}, channels, channels.size * channels.stride};
  }
  static Operand of_filters(const Images& all, Index groups) {
    const Level filters{all.count / groups, all.image_stride()};
    return {all, filters, {all.channels, all.channel_stride()}, filters.size * filters.stride};
  }

  [[nodiscard]] Operand swapped() const {
    Operand other = *this;
    std::swap(other.images, other.channels);
    return other;
  }

  Address base;
  Level images, channels, y, x;
  Index group_step;
};

// Every direction is a forward pass of some filters over a source.
struct Roles {
  Operand source, filters, result;
};

Roles roles_in(const Pass& pass) {
  const Index groups = pass.geometry.groups;
  const Operand input = Operand::of_images(pass.inputs(), groups),
                weights = Operand::of_filters(pass.filters(), groups),
                output = Operand::of_images(pass.outputs(), groups);
  if (pass.direction == Direction::forward) return {input, weights, output};
  if (pass.direction == Direction::backward) return {output, weights.swapped(), input};
  return {input.swapped(), output.swapped(), weights.swapped()};
}

Index phases_along(const Extent& axis, Direction direction) {
  return direction == Direction::backward ? axis.stride : 1;
}

// How a pass is cut into tiles, each of which adds up `depth` terms.
struct Tiles {
  explicit Tiles(const Pass& pass) {
    const auto [source, filters, result] = roles_in(pass);
    const Size2d phases{phases_along(pass.geometry.y, pass.direction),
                        phases_along(pass.geometry.x, pass.direction)};
    const auto in_a_phase = [&](const Operand& of) {
      return ceil_div(of.y.size, phases.height) * ceil_div(of.x.size, phases.width);
    };
    depth = source.channels.size * in_a_phase(filters);
    of_filters = ceil_div(filters.images.size, shared::TILE_SIDE);
    of_places = ceil_div(source.images.size * in_a_phase(result), shared::TILE_SIDE);
    in_all = volume({pass.geometry.groups, area(phases), of_places, of_filters});
  }

  Index depth, of_filters, of_places, in_all;
};

shared::Slide slide_along(const Extent& axis, Direction direction, const Roles& roles,
                          Level Operand::*along) {
  const Level &source = roles.source.*along, &filter = roles.filters.*along,
              &result = roles.result.*along;
  const bool backward = direction == Direction::backward;
  const Index phases = phases_along(axis, direction);
  const Index first_tap = (axis.padding % phases + phases) % phases;
  shared::Slide slide{.phases = divisor(phases),
                      .places = divisor(ceil_div(result.size, phases)),
                      .taps = divisor(ceil_div(filter.size, phases)),
                      .first = backward ? (axis.padding - first_tap) / phases : -axis.padding,
                      .stride = backward ? 1 : axis.stride,
                      .dilation = backward ? -axis.dilation : axis.dilation,
                      .first_tap = first_tap,
                      .source_size = source.size,
                      .filter_size = filter.size,
                      .result_size = result.size,
                      .steps = {source.stride, filter.stride, result.stride}};
  if (direction == Direction::backprop_weights) std::swap(slide.stride, slide.dilation);
  return slide;
}

shared::Correlation packed(const Pass& pass, const Tiles& tiles, Index lanes) {
  const Roles roles = roles_in(pass);
  const auto& [source, filters, result] = roles;
  return {.y = slide_along(pass.geometry.y, pass.direction, roles, &Operand::y),
          .x = slide_along(pass.geometry.x, pass.direction, roles, &Operand::x),
          .group = {source.group_step, filters.group_step, result.group_step},
          .source_image_step = source.images.stride,
          .result_image_step = result.images.stride,
          .source_channel_step = source.channels.stride,
          .filter_channel_step = filters.channels.stride,
          .filter_step = filters.images.stride,
          .result_channel_step = result.channels.stride,
          .images = source.images.size,
          .filters = filters.images.size,
          .depth = tiles.depth,
          .tiles = tiles.in_all,
          .channels = divisor(source.channels.size),
          .filter_tiles = divisor(tiles.of_filters),
          .place_tiles = divisor(tiles.of_places),
          .channels_are_last = source.x.stride > source.channels.stride,
          .lanes_are_adjacent = filters.images.stride > 1,
          .lane_bits = std::countr_zero(static_cast<std::uint64_t>(lanes)),
          .epilogue = pass.epilogue(filters.images.size).packed()};
}

Index threads_on(const Device& device) {
  constexpr Index bytes_of_sums = float_bytes * shared::TILE_SIDE * shared::TILE_SIDE;
  return floor_power_of_two(
      std::min(small_group(device), device.local_memory_bytes / bytes_of_sums));
}

void add_steps(Plan& plan, const Pass& pass, Index items_per_core) {
  const Device& device = plan.device();
  const Index threads = threads_on(device);
  const Index at_once = device.registers == RegisterBudget::large ? 4 : 1;
  const Tiles tiles{pass};
  const Index to_fill = std::min(device.cores * items_per_core / tiles.in_all, tiles.depth / 2);
  const Index for_accuracy = ceil_div(2 * tiles.depth, longest_sum);
  const Index lanes = floor_power_of_two(std::min(std::max(to_fill, for_accuracy), threads));

  const bool of_weights = pass.direction == Direction::backprop_weights;
  const Address bias = of_weights ? Address{} : pass.bias;
  const auto [source, filters, result] = roles_in(pass);
  const Program program{"conv/single.cl", {{"THREADS", threads}, {"AT_ONCE", at_once}}};
  plan.launch(program.storing({pass.type(), result.base.type, (bias ? bias : result.base).type}),
              "correlate", Grid::covering(tiles.in_all * lanes, threads),
              packed(pass, tiles, lanes), source.base, filters.base, bias, result.base);
  if (of_weights && pass.bias) add_bias_gradient(plan, pass.outputs(), pass.bias, pass.accumulate);
}

// The terms that each work-item adds up, if there are enough of them to fill the device.
Index terms_in_a_row(const Tiles& tiles, const Device& device) {
  constexpr Index items_per_core = 512;
  return std::max(volume({tiles.in_all, tiles.depth}) / (device.cores * items_per_core),
                  tiles.depth / threads_on(device));
}

}  // namespace

CandidateList<Pass> single_candidates(const Pass& pass, const Target& target) {
  // Past this it cannot win. Declining also keeps a larger layer from sharing a small one's pick.
  constexpr Index most_terms = 32;
  const Geometry& geometry = pass.geometry;
  if (target.device.is_cpu) return {.declined = "is for GPUs"};
  const auto has_both = [](const Extent& axis) { return axis.stride > 1 && axis.dilation > 1; };
  if (pass.direction == Direction::backward && (has_both(geometry.y) || has_both(geometry.x)))
    return {.declined = "takes no dilation together with a stride"};
  if (terms_in_a_row(Tiles{pass}, target.device) > most_terms)
    return {.declined = "takes small layers"};
  CandidateList<Pass> candidates;
  for (const Index items : {1024, 512}) {
    candidates.list.push_back({std::to_string(items), true, [items](Plan& plan, const Pass& each) {
                                 add_steps(plan, each, items);
                               }});
  }
  return candidates;
}

}  // namespace kernpick::detail
