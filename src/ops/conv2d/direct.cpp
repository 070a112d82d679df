// Direct convolution, for layers whose channels are too few for a matrix tile.
#include <algorithm>

#include "cores/reduce.hpp"
#include "ops/conv2d/pass.hpp"

namespace kernpick::detail {
namespace {

// These mirror conv_direct.cl and conv_direct_weights.cl.
struct Direct {
  std::int32_t items, sources, results;
  std::int32_t source_height, source_width, result_height;
  std::int32_t pad_y, pad_x, dilation_x;
  Divisor result_width, strips, blocks, groups;
  Epilogue::Packed epilogue;
};

struct Gradient {
  std::int32_t strips_in_all, strips_per_part, filters;
  std::int32_t height, width, out_height;
  std::int32_t pad_y, pad_x, dilation_x, accumulate;
  Divisor out_width, strips, channels, blocks, groups;
};

// One work-item's share.
struct Strip {
  Index pixels, results;
};

Index group_size(const DeviceInfo& device) {
  return std::min<Index>(device.is_cpu ? 16 : 128, small_group(device));
}

Program program_for(const char* file, const Pass& pass, const DeviceInfo& device, Strip strip) {
  const auto& [groups, channels, filters, y, x] = pass.geometry;
  const bool is_short = pass.geometry.taps() * strip.results <= 49;
  return Program{file,
                 {{"BACKWARD", pass.direction == Direction::backward},
                  {"FILTER_H", y.filter},
                  {"FILTER_W", x.filter},
                  {"STRIDE_Y", y.stride},
                  {"STRIDE_X", x.stride},
                  {"DILATION_Y", y.dilation},
                  {"STRIP", strip.pixels},
                  {"RESULTS", strip.results},
                  {"COLUMN_UNROLL", is_short ? x.filter : 1},
                  {"THREADS", group_size(device)}}};
}

void convolve(Plan& plan, const Pass& pass, Strip strip) {
  const auto& [groups, channels, filters, y, x] = pass.geometry;
  const bool backward = pass.direction == Direction::backward;
  const Size2d source = backward ? pass.geometry.features() : pass.geometry.image();
  const Size2d result = backward ? pass.geometry.image() : pass.geometry.features();
  const Index results = backward ? channels : filters;
  const Index strips =
      ceil_div(result.height + (backward ? y.padding % y.stride : 0), strip.pixels);
  const Index blocks = ceil_div(results, strip.results);
  const Index items = pass.batch * groups * blocks * strips * result.width;
  const Direct job{int32(items),        int32(backward ? filters : channels),
                   int32(results),      int32(source.height),
                   int32(source.width), int32(result.height),
                   int32(y.padding),    int32(x.padding),
                   int32(x.dilation),   Divisor{result.width},
                   Divisor{strips},     Divisor{blocks},
                   Divisor{groups},     pass.epilogue(results).packed()};
  plan.launch(program_for("conv_direct.cl", pass, plan.device(), strip), "convolve",
              Grid::covering(items, group_size(plan.device())), job,
              backward ? pass.features : pass.image, pass.weights, pass.bias,
              backward ? pass.image : pass.features);
}

void correlate(Plan& plan, const Pass& pass, Strip strip) {
  const auto& [groups, channels, filters, y, x] = pass.geometry;
  const Index threads = group_size(plan.device());
  const Index strips = ceil_div(y.features, strip.pixels);
  const Index strips_in_all = pass.batch * strips * x.features;
  const Index blocks = ceil_div(filters, strip.results);
  const Index groups_per_part = groups * blocks * channels;
  const Index weights = pass.geometry.weights();
  const Index floats_per_part = weights + groups * filters;
  // Enough groups to fill the device, each with enough strips to be worth its final adding up.
  const Index wanted = std::min({plan.device().compute_units * 24 / groups_per_part,
                                 strips_in_all / (4 * threads), plan.room_for(floats_per_part)});
  const Index for_accuracy = ceil_div(strips_in_all * strip.pixels, threads * 32768);
  const Index per_part = round_up(ceil_div(strips_in_all, std::max(wanted, for_accuracy)), threads);
  const Index parts = ceil_div(strips_in_all, per_part);

  plan.require(support_program());
  const Address sums = parts > 1 ? plan.allocate(parts * floats_per_part) : pass.weights;
  const Address bias_sums = parts > 1 && pass.bias ? sums + parts * weights : pass.bias;
  const Gradient job{int32(strips_in_all), int32(per_part),
                     int32(filters),       int32(y.image),
                     int32(x.image),       int32(y.features),
                     int32(y.padding),     int32(x.padding),
                     int32(x.dilation),    int32(parts == 1 && pass.accumulate),
                     Divisor{x.features},  Divisor{strips},
                     Divisor{channels},    Divisor{blocks},
                     Divisor{groups}};
  plan.launch(program_for("conv_direct_weights.cl", pass, plan.device(), strip), "correlate",
              {parts * groups_per_part, threads}, job, pass.image, pass.features, sums, bias_sums);
  if (parts == 1) return;
  sum_parts(plan, sums, parts, Destination::vector(pass.weights, weights, pass.accumulate));
  if (!pass.bias) return;
  sum_parts(plan, bias_sums, parts,
            Destination::vector(pass.bias, groups * filters, pass.accumulate));
}

std::string obstacle(const Pass& pass, const DeviceInfo& device) {
  const auto& [groups, channels, filters, y, x] = pass.geometry;
  if ((y.filter - 1) * y.dilation > 16 || x.filter > 16 || y.stride > 4 || x.stride > 4) {
    return "the filter or the stride is too large for its registers";
  }
  if (pass.direction == Direction::backward && x.stride > 1 && x.dilation > 1) {
    return "takes no dilation together with a stride";
  }
  if (pass.direction == Direction::backprop_weights && pass.geometry.taps() > 64) {
    return "the filter is too large for its registers";
  }
  if (std::max(channels, filters) * pass.geometry.taps() > 32768)
    return "its sums would be too long";
  return group_size(device) < 16 ? "the device's work-groups are too small" : "";
}

bool is_promising(const Pass& pass, const DeviceInfo& device) {
  const Geometry& geometry = pass.geometry;
  // One launch, where the matrix core may need three.
  if (pass.multiply_adds() < (device.is_cpu ? 2e4 : 2e6)) return true;
  const Index results =
      pass.direction == Direction::backward ? geometry.channels : geometry.filters;
  return !device.is_cpu && results <= 16;
}

}  // namespace

Offer<Pass> offer_direct(const Pass& pass, const Target& target) {
  Offer<Pass> offer{.declined = obstacle(pass, target.device)};
  if (!offer.declined.empty()) return offer;

  const Geometry& geometry = pass.geometry;
  const bool backward = pass.direction == Direction::backward;
  const bool weights = pass.direction == Direction::backprop_weights;
  const Index most_results = weights ? std::clamp<Index>(100 / geometry.taps(), 1, 8) : 8;
  const Index channels = backward ? geometry.channels : geometry.filters;
  const Index results = ceil_div(channels, ceil_div(channels, most_results));
  const Index multiple = backward ? geometry.y.stride : 1;
  for (const Index shared : {results, results / 2}) {
    for (const Index pixels : {8, 4, 16, 7}) {
      const Strip strip{round_up(pixels, multiple), shared};
      const std::string name = fmt::format("{}x{}", strip.pixels, strip.results);
      if (shared == 0 || strip.pixels * shared > 64 ||
          std::ranges::count(offer.choices, name, &Choice<Pass>::parameters) > 0) {
        continue;
      }
      offer.choices.push_back({name, offer.choices.empty() && is_promising(pass, target.device),
                               [strip, weights](Plan& plan, const Pass& each) {
                                 (weights ? correlate : convolve)(plan, each, strip);
                               }});
    }
  }
  return offer;
}

}  // namespace kernpick::detail
