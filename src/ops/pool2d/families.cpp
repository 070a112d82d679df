#include <algorithm>

#include "cores/channels.hpp"
#include "cores/reduce.hpp"
#include "cores/rows.hpp"
#include "ops/pool2d/pool.hpp"

namespace kernpick::detail {
namespace {

Index planes_of(const Pool& job) { return job.batch * job.channels; }
Index pixels_of(const Pool& job) { return job.input.height * job.input.width; }

// One work-item to each place in a grid of the given size, for each plane.
template <class... Addresses>
void launch(Plan& plan, const Pool& job, const Program& program, const char* kernel, Size2d size,
            Addresses... tensors) {
  plan.launch(program.storing({job.type}), kernel,
              Grid::covering(planes_of(job) * size.height * size.width, small_group(plan.device())),
              packed(job), divisor(size.height), divisor(size.width), tensors...);
}

bool has_whole_windows(const Pool& job) {
  return job.is_max || (!job.ceil_mode && (job.counts_padding || job.padding == Size2d{0}));
}

// In 16 bits, a single pixel is too little for a work-item to move.
constexpr Index pixels_in_a_run = 8;

bool has_runs(const Pool& job) {
  return is_narrow(job.type) && has_whole_windows(job) && job.stride.width <= 2 &&
         job.taps() <= 9 && job.input.width % pixels_in_a_run == 0 &&
         job.output.width * job.stride.width == job.input.width;
}

// A work-item's windows: one column of them, or those over a run of pixels.
struct Strip {
  Index windows;
  bool is_of_runs;
  Index channels = 1;
};

Program program_for(const Pool& job, const Device& device, Strip strip) {
  const Program program{strip.is_of_runs ? "pool/runs.cl" : "pool/strips.cl",
                        {{"IS_MAX", job.is_max},
                         {"WINDOW_H", job.window.height},
                         {"WINDOW_W", job.window.width},
                         {"STRIDE_Y", job.stride.height},
                         {"STRIDE_X", job.stride.width},
                         {"STRIP", strip.windows}}};
  if (!strip.is_of_runs) {
    return program.with({{"WHOLE_WINDOWS", has_whole_windows(job)},
                         {"INTERLEAVED", job.layout == Layout::nhwc},
                         {"WIDTH", strip.channels},
                         needs_alignment(device, strip.channels)});
  }
  return program.with({{"PAD_X", job.padding.width},
                       {"WIDTH", pixels_in_a_run},
                       {"OUT_WIDTH", pixels_in_a_run / job.stride.width},
                       {"NEEDS_ALIGNMENT", 1}});
}

void add_strips(Plan& plan, const Pool& job, Strip strip) {
  const Program program = program_for(job, plan.device(), strip);
  const auto launch_over = [&](const char* kernel, Size2d size, auto... tensors) {
    if (strip.is_of_runs) return launch(plan, job, program, kernel, size, tensors...);
    const Index items = planes_of(job) / strip.channels * size.height * size.width;
    plan.launch(program.storing({job.type}), kernel,
                Grid::covering(items, small_group(plan.device())), packed(job),
                divisor(size.height), divisor(size.width), divisor(job.channels / strip.channels),
                tensors...);
  };
  const Index columns = job.input.width / (strip.is_of_runs ? pixels_in_a_run : 1);
  const Size2d strips{ceil_div(job.output.height, strip.windows),
                      strip.is_of_runs ? columns : job.output.width};
  if (job.is_forward())
    return launch_over("forward", strips, job["input"], job["output"], Address{});

  Address winners;
  if (job.is_max) {
    winners =
        plan.allocate(planes_of(job) * job.output.height * job.output.width, DataType::boolean);
    launch_over("forward", strips, job["input"], Address{}, winners);
  }
  launch_over(
      "backward",
      {ceil_div(job.input.height + job.padding.height, strip.windows * job.stride.height), columns},
      job["grad_output"], winners, job["grad_input"]);
}

// `is_standard` is for the most promising length, which is longer where 16 bits come singly or in
// pairs.
void list_strips(CandidateList<Pool>& candidates, const Pool& job, Index channels,
                 bool is_standard) {
  const Index best = !job.is_max && is_narrow(job.type) && channels <= 2 ? 8 : 4;
  for (const Index windows : {4, 2, 8}) {
    candidates.list.push_back({fmt::format("strips-{}", windows), is_standard && windows == best,
                               [=](Plan& plan, const Pool& each) {
                                 add_strips(plan, each, {windows, false, channels});
                               }});
  }
}

// The channels core takes a window at a time. For a mean, that is slower where there are no vectors
// of channels, or where windows share most of their rows.
CandidateList<Pool> strips_in_nhwc(const Pool& job, const Device& device) {
  if (device.is_cpu || job.is_max || !job.is_small() || job.is_global())
    return {.declined = "takes NCHW, or on a GPU the means of small windows"};
  const Index vector = widest_load / bytes_of(job.type);
  const bool has_vectors =
      job.channels % vector == 0 && job.taps() <= 9 && device.registers == RegisterBudget::large;
  CandidateList<Pool> candidates;
  list_strips(candidates, job,
              has_vectors ? vector : channel_width(device, job.type, job.channels, 2),
              channel_width(device, job.type, job.channels) < 4 ||
                  (job.stride.height == 1 && job.windows_overlap()));
  return candidates;
}

void add_loops(Plan& plan, const Pool& job) {
  const Program program{"pool/loops.cl"};
  if (job.is_forward())
    return launch(plan, job, program, "forward", job.output, job["input"], job["output"]);
  if (job.is_max && job.stride.height >= job.reach().height &&
      job.stride.width >= job.reach().width) {
    return launch(plan, job, program, "backward_by_window", job.output, job["grad_output"],
                  job["input"], job["grad_input"]);
  }
  const Index windows = planes_of(job) * job.output.height * job.output.width;
  Address winners;
  if (job.is_max && plan.room_for(windows) > 0) {
    winners = plan.allocate(windows, DataType::int32);
    launch(plan, job, program, "find_winners", job.output, job["input"], winners);
  }
  launch(plan, job, program, "backward_by_pixel", job.input, job["grad_output"], job["input"],
         winners, job["grad_input"]);
}

void add_for_cpu(Plan& plan, const Pool& job) {
  constexpr Index most_pixels = 8192, usual_pixels = 512;
  const auto [reach_y, reach_x] = job.reach();
  if (volume({reach_y, reach_x}) > most_pixels) return add_loops(plan, job);
  // A tile is large enough that few pixels are copied twice, and if possible small enough for the
  // nearest cache.
  const Index whole_rows = (job.output.width - 1) * job.stride.width + reach_x;
  const Index width =
      std::min({whole_rows, std::max(usual_pixels, 4 * reach_x), most_pixels / reach_y});
  const Index height = std::min(std::max(usual_pixels / width, 4 * reach_y), most_pixels / width);
  const int rows = int32((height - reach_y) / job.stride.height + 1),
            columns = int32((width - reach_x) / job.stride.width + 1);
  const Program program =
      Program{"pool/planes.cl", {{"MOST_PIXELS", most_pixels}}}.storing({job.type});
  const Grid grid{ceil_div(planes_of(job), 8), 1};
  if (job.is_forward())
    return plan.launch(program, "forward", grid, packed(job), rows, columns, job["input"],
                       job["output"]);
  plan.launch(program, "backward", grid, packed(job), rows, columns, job["grad_output"],
              job["input"], job["grad_input"]);
}

CandidateList<Pool> windows_candidates(const Pool& job, const Target& target) {
  if (job.layout != Layout::nchw) return strips_in_nhwc(job, target.device);
  // The CPU's kernel adds each window's gradient to the result, which in 16 bits would round it.
  const bool must_gather = !job.is_forward() && is_narrow(job.type) && job.windows_overlap();
  if (target.device.is_cpu && !must_gather) return {{{"cpu", true, add_for_cpu}}};
  CandidateList<Pool> candidates;
  if (job.is_small() && has_runs(job) && !target.device.is_cpu) {
    for (const Index strip : {2, 1}) {
      const bool spills = strip > 1 && target.device.registers == RegisterBudget::small;
      candidates.list.push_back(
          {fmt::format("runs-{}", strip), !spills, [strip](Plan& plan, const Pool& each) {
             add_strips(plan, each, {strip, true});
           }});
    }
  }
  if (job.is_small()) list_strips(candidates, job, 1, candidates.list.empty());
  candidates.list.push_back({"loops", true, add_loops});
  return candidates;
}

void add_rows(Plan& plan, const Pool& job, const Teams& teams) {
  const Program program = Program{"pool/rows.cl"}.storing({job.type});
  const Index planes = planes_of(job), pixels = pixels_of(job);
  Address surveys;
  if (job.is_max) {
    surveys = teams.survey(plan, 2, program, "survey_winners", planes, pixels, job["input"]);
  } else if (job.is_forward()) {
    surveys = teams.survey(plan, 1, program, "survey_sums", planes, pixels, job["input"]);
  }
  if (job.is_forward()) {
    return teams.launch_per_row(plan, program, job.is_max ? "largest" : "mean", planes, pixels,
                                int32(job.accumulate), job["input"], job["output"], surveys);
  }
  teams.launch(plan, program, job.is_max ? "largest_gradient" : "mean_gradient", planes, pixels,
               int32(job.accumulate), job["grad_output"], job["input"], job["grad_input"], surveys);
}

bool planes_are_rows(const Pool& job) { return job.layout == Layout::nchw && job.is_global(); }
constexpr const char* why_planes_are_no_rows = "takes global pooling in NCHW";

CandidateList<Pool> rows_candidates(const Pool& job, const Target& target) {
  if (!planes_are_rows(job)) return {.declined = why_planes_are_no_rows};
  if (pixels_of(job) > 1 << 24) return {.declined = "takes planes of up to 2^24 pixels"};
  return in_teams<Pool, pixels_of, add_rows>(job, target);
}

CandidateList<Pool> long_rows_candidates(const Pool& job, const Target& target) {
  if (!planes_are_rows(job)) return {.declined = why_planes_are_no_rows};
  return in_stretches<Pool, pixels_of, add_rows>(job, target);
}

void add_reference(Plan& plan, const Pool& job) {
  const Program program =
      Program{"reference/pool.cl", {{"IS_MAX", job.is_max}}}.storing({job.type});
  const Index group = small_group(plan.device());
  if (!job.is_forward() && is_narrow(job.type) && job.windows_overlap()) {
    return plan.launch_in_pieces(program, "backward_by_pixel",
                                 Grid::covering(planes_of(job) * pixels_of(job), group),
                                 volume({group, job.taps(), job.taps()}), packed(job),
                                 job["grad_output"], job["input"], job["grad_input"]);
  }
  const Grid grid = Grid::covering(planes_of(job), group);
  const Index taps = job.window.height * job.window.width;
  plan.in_stretches(job.output.height * job.output.width, taps, [&](int first, int end) {
    const auto launch_stretch = [&](const char* kernel, auto... tensors) {
      plan.launch_in_pieces(program, kernel, grid, grid.group_size * (end - first) * taps,
                            packed(job), first, end, tensors...);
    };
    if (job.is_forward()) return launch_stretch("forward", job["input"], job["output"]);
    launch_stretch("backward", job["grad_output"], job["input"], job["grad_input"]);
  });
}

}  // namespace

shared::Pooling packed(const Pool& job) {
  return {.planes = planes_of(job),
          .height = job.input.height,
          .width = job.input.width,
          .out_height = job.output.height,
          .out_width = job.output.width,
          .window_height = job.window.height,
          .window_width = job.window.width,
          .pad_y = job.padding.height,
          .pad_x = job.padding.width,
          .stride_y = job.stride.height,
          .stride_x = job.stride.width,
          .dilation_y = job.dilation.height,
          .dilation_x = job.dilation.width,
          .is_max = job.is_max,
          .counts_padding = job.counts_padding,
          .accumulate = job.accumulate,
          .interleaved = job.layout == Layout::nhwc ? job.channels : 1};
}

std::vector<Family<Pool>> pool_families(Direction /*direction*/) {
  return {{"rows", rows_candidates},
          {"long_rows", long_rows_candidates},
          {"pool", windows_candidates},
          {"channels", pool_channels_candidates},
          {reference_name, always<Pool, add_reference>}};
}

}  // namespace kernpick::detail
