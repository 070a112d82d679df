// Depthwise convolution in NHWC, on the channels core.
#include "cores/channels.hpp"

#include "ops/conv2d/direct.hpp"

namespace kernpick::detail::shared {
#include "conv/depthwise.h"
}

namespace kernpick::detail {
namespace {

// One work-item's share.
struct Strip {
  Index pixels, channels;
  Index tap_rows = 0;

  bool operator==(const Strip&) const = default;
};

// A small filter's columns are all unrolled.
Index columns_at_once(const Geometry& geometry) {
  return geometry.taps() <= 9 ? geometry.x.filter : 1;
}

Program program_for(const Pass& pass, const Device& device, Strip strip) {
  return for_filter("conv/depthwise.cl", pass)
      .with({{"WEIGHTS", pass.direction == Direction::backprop_weights},
             {"STRIP", strip.pixels},
             {"TAP_ROWS", strip.tap_rows},
             {"COLUMNS", columns_at_once(pass.geometry)},
             {"WIDTH", strip.channels},
             needs_alignment(device, strip.channels)});
}

// With a work-item to each strip.
shared::Depthwise job_of(const Pass& pass, Strip strip) {
  const auto& [groups, channels, out_channels, y, x] = pass.geometry;
  const bool backward = pass.direction == Direction::backward;
  const Size2d source = backward ? pass.geometry.output() : pass.geometry.input();
  const Size2d result = backward ? pass.geometry.input() : pass.geometry.output();
  const Index strips =
      ceil_div(result.height + (backward ? y.padding % y.stride : 0), strip.pixels);
  const Index strips_in_all = pass.batch * strips * result.width;
  return {.items = strips_in_all * groups / strip.channels,
          .channels = groups,
          .source_height = source.height,
          .source_width = source.width,
          .strips_height = result.height,
          .pad_y = y.padding,
          .pad_x = x.padding,
          .strips_in_all = strips_in_all,
          .lanes = 0,
          .vectors = divisor(groups / strip.channels),
          .strips_width = divisor(result.width),
          .strips = divisor(strips),
          .epilogue = pass.epilogue(1).packed()};
}

Grid grid_for(const Device& device, Index items) {
  return Grid::covering(items, channels_group(device));
}

View taps_by_channels(const Pass& pass) {
  const Index taps = pass.geometry.taps();
  return View::dense(pass.weights, pass.geometry.groups, taps, taps).transposed();
}

void convolve(Plan& plan, const Pass& pass, Strip strip) {
  const bool backward = pass.direction == Direction::backward;
  const Address result = backward ? pass.input : pass.output;
  const Storage storage{pass.type(), result.type, (pass.bias ? pass.bias : result).type};
  const View taps = gather(plan, taps_by_channels(pass), 1, pass.type());
  const shared::Depthwise job = job_of(pass, strip);
  plan.launch(program_for(pass, plan.device(), strip).storing(storage), "convolve",
              grid_for(plan.device(), job.items), job, backward ? pass.output : pass.input,
              taps.base, pass.bias, result);
}

void correlate(Plan& plan, const Pass& pass, Strip strip, Index items_per_core) {
  const Geometry& geometry = pass.geometry;
  const Device& device = plan.device();
  shared::Depthwise job = job_of(pass, strip);
  const Index items_per_lane = geometry.groups / strip.channels * geometry.x.filter /
                               columns_at_once(geometry) *
                               ceil_div(geometry.y.filter, strip.tap_rows);
  // Enough lanes to fill the device, each with enough strips to be worth its partial sums.
  const Index to_fill = std::max<Index>(device.cores * items_per_core / items_per_lane, 1);
  const Index wanted =
      std::min({to_fill, job.strips_in_all / 8, plan.room_for(geometry.weights())});
  job.lanes = std::max(wanted, ceil_div(job.strips_in_all * strip.pixels, longest_sum));
  job.items = job.lanes * items_per_lane;
  {
    const Plan::Scope scope{plan};
    const Address partial = plan.allocate(volume({job.lanes, geometry.weights()}));
    plan.launch(program_for(pass, device, strip).storing({pass.type()}), "correlate",
                grid_for(device, job.items), job, pass.input, pass.output, partial);
    sum_splits(plan, partial, job.lanes, {taps_by_channels(pass), {.accumulate = pass.accumulate}});
  }
  if (pass.bias) add_bias_gradient(plan, pass.outputs(), pass.bias, pass.accumulate);
}

// Such a filter is bound by arithmetic. It needs a long strip, and gives up rows to make room.
bool is_tall(const Pass& pass) {
  return (pass.geometry.y.filter - 1) * pass.geometry.y.dilation > longest_reach / 2;
}

bool fits_registers(const Pass& pass, const Device& device, Strip strip) {
  const Index budget = device.is_cpu                               ? 512
                       : device.registers == RegisterBudget::small ? (is_tall(pass) ? 56 : 64)
                       : device.registers == RegisterBudget::large ? 152
                                                                   : 112;
  const Extent& y = pass.geometry.y;
  const Index window = (strip.pixels - 1) * (pass.direction == Direction::backward ? 1 : y.stride) +
                       (strip.tap_rows - 1) * y.dilation + 1;
  const Index sums = pass.direction == Direction::backprop_weights
                         ? strip.tap_rows * columns_at_once(pass.geometry)
                         : 0;
  return (strip.pixels + window + sums) * strip.channels <= budget;
}

// The most promising first.
std::vector<Strip> strips_for(const Pass& pass, const Device& device) {
  const Extent& y = pass.geometry.y;
  const Index narrow = device.is_cpu ? 16 : 4;
  std::vector<Strip> shapes{{4, 16}, {7, narrow}, {4, 4}, {2, 16}, {2, 4}, {4, 1}};
  if (is_tall(pass) && device.registers != RegisterBudget::small)
    shapes.insert(shapes.begin(), {8, narrow});

  std::vector<Strip> strips;
  for (const Strip shape : shapes) {
    Strip strip{round_up(shape.pixels, pass.direction == Direction::backward ? y.stride : 1),
                channel_width(device, pass.type(), pass.geometry.groups, shape.channels),
                tap_rows(pass)};
    if (is_tall(pass) &&
        (device.registers == RegisterBudget::small || !fits_registers(pass, device, strip)))
      strip.tap_rows = tap_rows(pass, longest_reach / 2);
    if (fits_registers(pass, device, strip) && std::ranges::count(strips, strip) == 0)
      strips.push_back(strip);
  }
  return strips;
}

CandidateList<Pass> list_strips(const Pass& pass, const Device& device) {
  const auto& [groups, channels, out_channels, y, x] = pass.geometry;
  const bool weights = pass.direction == Direction::backprop_weights;
  if (y.stride > 4 || x.stride > 4)
    return {.declined = "the stride is too large for its registers"};
  if (pass.geometry.taps() > longest_sum) return {.declined = "its sums would be too long"};
  if (pass.direction == Direction::backward && x.stride > 1 && x.dilation > 1)
    return {.declined = "takes no dilation together with a stride"};

  CandidateList<Pass> candidates{.declined = "the filter is too large for its registers"};
  for (std::size_t rank = 0; const Strip strip : strips_for(pass, device)) {
    const std::string name = fmt::format("{}x{}", strip.pixels, strip.channels);
    const bool standard = rank++ < 2 && !is_one_row(pass.geometry);
    if (!weights) {
      candidates.list.push_back(
          {name, standard, [=](Plan& plan, const Pass& each) { convolve(plan, each, strip); }});
      continue;
    }
    // How many work-items fill a core depends on the driver's use of registers.
    for (const Index items : {384, 512, 768}) {
      candidates.list.push_back(
          {fmt::format("{}-{}", name, items), standard && (items == 512 || !device.is_cpu),
           [=](Plan& plan, const Pass& each) { correlate(plan, each, strip, items); }});
    }
  }
  return candidates;
}

}  // namespace

CandidateList<Pass> channels_candidates(const Pass& pass, const Target& target) {
  if (pass.layout != Layout::nhwc || pass.geometry.channels > 1 || pass.geometry.out_channels > 1)
    return {.declined = "takes depthwise filters in NHWC"};
  return as_row_or_column(pass, target.device, list_strips);
}

}  // namespace kernpick::detail
