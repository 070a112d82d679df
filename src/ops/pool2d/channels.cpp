// Pooling in NHWC, on the channels core.
#include "cores/channels.hpp"

#include "ops/pool2d/pool.hpp"

namespace kernpick::detail {
namespace {

// A winner is named by its place within the window's reach, and one value stands for none.
bool has_small_winners(const Pool& job) {
  return volume({job.reach().height, job.reach().width}) < 255;
}

// A stride's pixels lie under the same windows, so a work-item takes them all if they are few.
Size2d cell_of(const Pool& job) {
  return job.is_small() && job.stride.height * job.stride.width <= 4 ? job.stride : 1;
}

Program program_for(const Pool& job, const Device& device, Index width) {
  const Program untyped{"pool/channels.cl",
                        {{"IS_MAX", job.is_max},
                         {"Winner", has_small_winners(job) ? "uchar" : "uint"},
                         {"WIDTH", width},
                         {"CELL_H", cell_of(job).height},
                         {"CELL_W", cell_of(job).width},
                         {"THREADS", small_group(device)},
                         needs_alignment(device, width)}};
  Program program = untyped.storing({job.type});
  if (!job.is_small()) return program;
  return program.with({{"WINDOW_H", job.window.height},
                       {"WINDOW_W", job.window.width},
                       {"STRIDE_Y", job.stride.height},
                       {"STRIDE_X", job.stride.width}});
}

// A work-item to each vector of each place in a grid of the given size.
template <class... Values>
void launch_over(Plan& plan, const Pool& job, Index width, const char* kernel, Size2d size,
                 const Values&... values) {
  const Index vectors = job.channels / width;
  plan.launch(
      program_for(job, plan.device(), width), kernel,
      Grid::covering(job.batch * size.height * size.width * vectors, small_group(plan.device())),
      packed(job), divisor(size.height), divisor(size.width), divisor(vectors), values...);
}

bool takes_teams(const Pool& job, const Device& device) {
  return job.is_global() && job.taps() >= 64 && !device.is_cpu;
}

void add_forward(Plan& plan, const Pool& job, Index width, Index groups_per_core, Address output,
                 Address winners) {
  const Device& device = plan.device();
  if (!takes_teams(job, device))
    return launch_over(plan, job, width, "forward", job.output, job["input"], output, winners);
  const Index vectors = job.channels / width, threads = small_group(device);
  const Index wanted = ceil_div(groups_per_core * device.cores * 3, 4);
  // A second launch is worth it for stretches of at least so many pixels.
  constexpr Index least_stretch = 1024;
  const Index most_stretches = std::clamp<Index>(job.taps() / least_stretch, 1, threads);
  // Fewer columns make more groups, until their loads are too short.
  Index columns = std::min<Index>(16, threads);
  while (columns >= 2 * vectors ||
         (columns > 2 && job.batch * ceil_div(vectors, columns) * most_stretches < wanted))
    columns /= 2;
  const Index blocks = ceil_div(vectors, columns);
  const Index length =
      ceil_div(job.taps(), std::min(ceil_div(wanted, job.batch * blocks), most_stretches));
  const Index stretches = ceil_div(job.taps(), length);

  const Program program = program_for(job, device, width);
  const Address partial =
      stretches > 1 ? plan.allocate(2 * job.batch * stretches * job.channels) : Address{};
  plan.launch(program, "forward_in_teams", {job.batch * stretches * blocks, threads}, packed(job),
              int32(columns), divisor(blocks), divisor(stretches), int32(length), job["input"],
              output, winners, partial);
  if (!partial) return;
  plan.launch(program, "merge_stretches", {job.batch * vectors, threads}, packed(job),
              int32(stretches), partial, output, winners);
}

void add_steps(Plan& plan, Pool job, Index width, Index groups_per_core) {
  if (job.is_global()) job.stride = job.window;  // so that no pixel looks for a second window
  if (job.is_forward()) return add_forward(plan, job, width, groups_per_core, job["output"], {});
  Address winners;
  if (job.is_max) {
    winners = plan.allocate(job.batch * job.output.height * job.output.width * job.channels,
                            has_small_winners(job) ? DataType::boolean : DataType::int32);
    add_forward(plan, job, width, groups_per_core, {}, winners);
  }
  if (job.is_global()) {
    constexpr Index pixels_per_item = 8;
    return launch_over(plan, job, width, "backward_globally",
                       {1, ceil_div(job.taps(), pixels_per_item)}, job["grad_output"], winners,
                       job["grad_input"]);
  }
  const auto cells = [](Index pixels, Index padding, Index cell) {
    return ceil_div(padding % cell + pixels, cell);
  };
  const Size2d cell = cell_of(job);
  launch_over(plan, job, width, "backward",
              {cells(job.input.height, job.padding.height, cell.height),
               cells(job.input.width, job.padding.width, cell.width)},
              divisor(job.stride.height), divisor(job.stride.width), job["grad_output"], winners,
              job["grad_input"]);
}

}  // namespace

CandidateList<Pool> pool_channels_candidates(const Pool& job, const Target& target) {
  if (job.layout != Layout::nhwc) return {.declined = "takes NHWC"};
  if (volume({job.reach().height, job.reach().width}) > max_elements)
    return {.declined = "takes windows that reach over fewer than 2^31 pixels"};
  const Index width =
      channel_width(target.device, job.type, job.channels, widest_in_registers(target.device));
  CandidateList<Pool> candidates;
  // How many teams fill a core depends on the driver's use of registers.
  for (const Index groups : {4, 2, 8}) {
    candidates.list.push_back(
        {fmt::format("{}-{}", width, groups), true,
         [=](Plan& plan, const Pool& each) { add_steps(plan, each, width, groups); }});
    if (!takes_teams(job, target.device)) break;
  }
  return candidates;
}

}  // namespace kernpick::detail
