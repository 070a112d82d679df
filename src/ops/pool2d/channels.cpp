// Pooling in NHWC, on the channels core.
#include "cores/channels.hpp"

#include "ops/pool2d/pool.hpp"

namespace kernpick::detail {
namespace {

// A winner is named by its place within the window's reach, and one value stands for none.
bool has_small_winners(const Pool& job) {
  return volume({job.reach().height, job.reach().width}) < 255;
}

Program program_for(const Pool& job, const Device& device, Index width) {
  const Program untyped{"pool/channels.cl",
                        {{"IS_MAX", job.is_max},
                         {"Winner", has_small_winners(job) ? "uchar" : "uint"},
                         {"WIDTH", width},
                         {"THREADS", channels_group(device)},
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
      Grid::covering(job.batch * size.height * size.width * vectors, channels_group(plan.device())),
      packed(job), divisor(size.height), divisor(size.width), divisor(vectors), values...);
}

void add_forward(Plan& plan, const Pool& job, Index width, Address output, Address winners) {
  const Device& device = plan.device();
  if (!job.is_global() || job.taps() < 64 || device.is_cpu)
    return launch_over(plan, job, width, "forward", job.output, job["input"], output, winners);
  // Fewer columns make more groups, until their loads are too short.
  const Index vectors = job.channels / width;
  Index columns = std::min<Index>(16, channels_group(device));
  while (columns >= 2 * vectors ||
         (columns > 2 && job.batch * ceil_div(vectors, columns) < 8 * device.cores))
    columns /= 2;
  const Index blocks = ceil_div(vectors, columns);
  plan.launch(program_for(job, device, width), "forward_in_teams",
              {job.batch * blocks, channels_group(device)}, packed(job), int32(columns),
              divisor(blocks), job["input"], output, winners);
}

void add_steps(Plan& plan, Pool job, Index width) {
  if (job.is_global()) job.stride = job.window;  // so that no pixel looks for a second window
  if (job.is_forward()) return add_forward(plan, job, width, job["output"], {});
  Address winners;
  if (job.is_max) {
    winners = plan.allocate(job.batch * job.output.height * job.output.width * job.channels,
                            has_small_winners(job) ? DataType::boolean : DataType::int32);
    add_forward(plan, job, width, {}, winners);
  }
  launch_over(plan, job, width, "backward", job.input, divisor(job.stride.height),
              divisor(job.stride.width), job["grad_output"], winners, job["grad_input"]);
}

}  // namespace

CandidateList<Pool> pool_channels_candidates(const Pool& job, const Target& target) {
  if (job.layout != Layout::nhwc) return {.declined = "takes NHWC"};
  if (volume({job.reach().height, job.reach().width}) > max_elements)
    return {.declined = "takes windows that reach over fewer than 2^31 pixels"};
  const Index width = channel_width(target.device, job.type, job.channels);
  return {{{std::to_string(width), true,
            [width](Plan& plan, const Pool& each) { add_steps(plan, each, width); }}}};
}

}  // namespace kernpick::detail
