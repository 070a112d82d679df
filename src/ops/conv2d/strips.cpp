// Direct convolution on a GPU: a vertical strip of pixels to a work-item.
#include <algorithm>

#include "cores/reduce.hpp"
#include "ops/conv2d/direct.hpp"

namespace kernpick::detail::shared {
#include "conv/direct.h"
}

namespace kernpick::detail {
namespace {

// One work-item's share.
struct Strip {
  Index pixels, results;
};

Index group_size(const Device& device) { return std::min<Index>(128, small_group(device)); }

// The columns of the filter whose gradients a work-item sums: all, or else equal blocks.
Index tap_columns(const Pass& pass, const Device& device) {
  const Index most_taps =
      pass.geometry.taps() > 64 && device.registers == RegisterBudget::small ? 32 : 64;
  return equal_piece(pass.geometry.x.filter, most_taps / tap_rows(pass));
}

Program program_for(const char* file, const Pass& pass, const Device& device, Strip strip) {
  const auto& [groups, channels, out_channels, y, x] = pass.geometry;
  const bool is_short = pass.geometry.taps() * strip.results <= 49;
  return for_filter(file, pass)
      .with({{"ONE_SOURCE", (pass.direction == Direction::backward ? out_channels : channels) == 1},
             {"STRIP", strip.pixels},
             {"RESULTS", strip.results},
             {"TAP_ROWS", tap_rows(pass)},
             {"COLUMN_UNROLL", is_short ? x.filter : 1},
             // A few loads to a channel would each be waited for.
             {"SOURCE_UNROLL", pass.geometry.taps() * strip.pixels <= 8 ? 4 : 1},
             {"THREADS", group_size(device)}});
}

void convolve(Plan& plan, const Pass& pass, Strip strip) {
  const auto& [groups, channels, out_channels, y, x] = pass.geometry;
  const bool backward = pass.direction == Direction::backward;
  const Size2d source = backward ? pass.geometry.output() : pass.geometry.input();
  const Size2d result = backward ? pass.geometry.input() : pass.geometry.output();
  const Index results = backward ? channels : out_channels;
  const Index strips =
      ceil_div(result.height + (backward ? y.padding % y.stride : 0), strip.pixels);
  const Index blocks = ceil_div(results, strip.results);
  const Index items = pass.batch * groups * blocks * strips * result.width;
  const shared::Direct job{.items = items,
                           .sources = backward ? out_channels : channels,
                           .results = results,
                           .source_height = source.height,
                           .source_width = source.width,
                           .result_height = result.height,
                           .pad_y = y.padding,
                           .pad_x = x.padding,
                           .result_width = divisor(result.width),
                           .strips = divisor(strips),
                           .blocks = divisor(blocks),
                           .groups = divisor(groups),
                           .epilogue = pass.epilogue(results).packed()};
  plan.launch(program_for("conv/direct.cl", pass, plan.device(), strip), "convolve",
              Grid::covering(items, group_size(plan.device())), job,
              backward ? pass.output : pass.input, pass.weights, pass.bias,
              backward ? pass.input : pass.output);
}

void correlate(Plan& plan, const Pass& pass, Strip strip) {
  const auto& [groups, channels, out_channels, y, x] = pass.geometry;
  const Index threads = group_size(plan.device());
  const Index strips = ceil_div(y.output, strip.pixels);
  const Index strips_in_all = pass.batch * strips * x.output;
  const Index blocks = ceil_div(out_channels, strip.results);
  const Index columns = tap_columns(pass, plan.device());
  const Index groups_per_split =
      groups * blocks * channels * ceil_div(y.filter, tap_rows(pass)) * ceil_div(x.filter, columns);
  // Enough groups to fill the device, each with enough strips to be worth its final adding up.
  const Index wanted = std::min({plan.device().cores * 24 / groups_per_split,
                                 strips_in_all / (4 * threads), room_for_splits(plan, pass)});
  const Index for_accuracy = ceil_div(strips_in_all * strip.pixels, threads * longest_sum);
  const Index per_split =
      round_up(ceil_div(strips_in_all, std::max(wanted, for_accuracy)), threads);
  const Index splits = ceil_div(strips_in_all, per_split);
  shared::Gradient job{.strips_in_all = strips_in_all,
                       .strips_per_split = per_split,
                       .out_channels = out_channels,
                       .height = y.input,
                       .width = x.input,
                       .out_height = y.output,
                       .pad_y = y.padding,
                       .pad_x = x.padding,
                       .accumulate = 0,
                       .out_width = divisor(x.output),
                       .strips = divisor(strips),
                       .channels = divisor(channels),
                       .blocks = divisor(blocks),
                       .groups = divisor(groups)};
  in_splits(plan, pass, splits, [&](Address weights, Address bias, bool accumulate) {
    job.accumulate = accumulate;
    plan.launch(program_for("conv/direct_weights.cl", pass, plan.device(), strip)
                    .with({{"COLUMNS", columns}}),
                "correlate", {splits * groups_per_split, threads}, job, pass.input, pass.output,
                weights, bias);
  });
}

std::string obstacle(const Pass& pass, const Device& device) {
  const auto& [groups, channels, out_channels, y, x] = pass.geometry;
  if (y.stride > 4 || x.stride > 4) return "the stride is too large for its registers";
  if (pass.direction == Direction::backward && x.stride > 1 && x.dilation > 1) {
    return "takes no dilation together with a stride";
  }
  if (pass.direction == Direction::backward && y.stride > 1 && y.dilation > longest_reach)
    return "the dilation is too large for its registers";
  if (std::max(channels, out_channels) * pass.geometry.taps() > longest_sum)
    return "its sums would be too long";
  return group_size(device) < 16 ? "the device's work-groups are too small" : "";
}

// Where a matrix tile would be mostly padding, or three launches would cost more than the work.
bool is_promising(const Pass& pass) {
  const Geometry& geometry = pass.geometry;
  const Index results =
      pass.direction == Direction::backward ? geometry.channels : geometry.out_channels;
  return results <= 16 || pass.multiply_adds() < 5e6;
}

Strip best_guess(const Pass& pass, const Device& device) {
  const Geometry& geometry = pass.geometry;
  const bool backward = pass.direction == Direction::backward;
  const bool weights = pass.direction == Direction::backprop_weights;
  const Index all_results = backward ? geometry.channels : geometry.out_channels;
  const Size2d size = backward ? geometry.input() : geometry.output();
  const Index most_sums = device.registers == RegisterBudget::small ? 50 : 100;
  const Index results =
      equal_piece(all_results, weights ? std::clamp<Index>(most_sums / geometry.taps(), 1, 4) : 8);

  const Index outputs = pass.batch * geometry.groups * all_results * area(size);
  const bool is_small = outputs < device.cores * 16384;
  const Index fewer = is_small ? std::min(results, equal_piece(all_results, 4)) : results;
  if (is_one_row(geometry)) return {1, fewer};
  // Down a single column, neighbours read a strip apart. An odd one spreads them over the banks.
  if (size.width == 1 && size.height > 4) return {7, fewer};
  if (is_small) return {4, fewer};
  // A small filter's gradient gains more from the registers that a short strip leaves.
  if (weights && geometry.taps() <= 9) return {4, results};
  // A long strip spreads the loads of a large filter over more pixels.
  const Index reach = geometry.y.filter * (backward ? geometry.y.stride : 1);
  if (!weights && results <= 4 && reach > (has_tiny_groups(geometry) ? 10 : 5))
    return {16, results};
  const bool sevens_fit_better = round_up(size.height, 7) < round_up(size.height, 8);
  return {sevens_fit_better ? 7 : 8, results};
}

// Intel's compiler leaves a longer column of multiply-adds rolled, and then indexes the sums.
bool stays_in_registers(const Pass& pass, const Device& device, Strip strip) {
  const Index taps =
      ceil_div(tap_rows(pass), pass.direction == Direction::backward ? pass.geometry.y.stride : 1);
  return device.registers != RegisterBudget::small ||
         pass.direction == Direction::backprop_weights ||
         strip.pixels * strip.results * taps <= 256;
}

}  // namespace

CandidateList<Pass> strips_candidates(const Pass& pass, const Device& device) {
  CandidateList<Pass> candidates{.declined = obstacle(pass, device)};
  if (!candidates.declined.empty()) return candidates;

  const bool weights = pass.direction == Direction::backprop_weights;
  const Index multiple = pass.direction == Direction::backward ? pass.geometry.y.stride : 1;
  const Strip guess = best_guess(pass, device);
  // Each strip is a build of its own. A second is worth it where no other family is listed, and the
  // build is short.
  std::size_t standard = !is_promising(pass)                                           ? 0
                         : has_tiny_groups(pass.geometry) && pass.geometry.taps() <= 9 ? 2
                                                                                       : 1;
  for (const Index results : {guess.results, guess.results / 2}) {
    for (const Index pixels : {guess.pixels, Index{7}, Index{4}, Index{8}, Index{16}}) {
      const Strip strip{round_up(pixels, multiple), results};
      const std::string name = fmt::format("{}x{}", strip.pixels, strip.results);
      if (results == 0 || strip.pixels * results > 80 ||
          std::ranges::count(candidates.list, name, &CandidateFor<Pass>::parameters) > 0) {
        continue;
      }
      const bool is_standard = standard > 0 && stays_in_registers(pass, device, strip);
      standard -= is_standard;
      candidates.list.push_back({name, is_standard, [strip, weights](Plan& plan, const Pass& each) {
                                   (weights ? correlate : convolve)(plan, each, strip);
                                 }});
    }
  }
  return candidates;
}

}  // namespace kernpick::detail
