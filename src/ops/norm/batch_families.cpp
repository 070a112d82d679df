// Batch normalisation's three steps: on the rows core in NCHW, and on the channels core.
#include "cores/channels.hpp"
#include "cores/reduce.hpp"
#include "cores/rows.hpp"
#include "ops/norm/norm.hpp"

namespace kernpick::detail::shared {
#include "norm/batch_norm.h"
}

namespace kernpick::detail {
namespace {

// `per_run` is the elements from one run to the next of its place.
shared::Runs runs_of(const Norm& job, Index abreast, Index length, Index per_run) {
  const Index depth = job.values_in_a_set() / abreast;
  return {.channels = job.sets,
          .runs = abreast * ceil_div(depth, length),
          .cuts = {.values = job.values_in_a_set(),
                   .run_length = length,
                   .abreast = divisor(abreast),
                   .depth = depth},
          .per_run = per_run,
          .per_channel = job.inner,
          .step = job.inner > 1 ? 1 : job.sets,
          .epsilon = job.epsilon,
          .momentum = job.momentum,
          .training = job.training,
          .accumulate = job.accumulate,
          .alpha = job.activation.alpha,
          .beta = job.activation.beta,
          .pitch = job.sets * job.inner,
          .columns = 0,
          .blocks = 0};
}

Program program_for(const char* file, const Norm& job) {
  return Program{file,
                 {{"KIND", static_cast<Index>(job.activation.kind)},
                  {"RESIDUAL", job.has_residual},
                  {"SAVED", job.saves_statistics && !job.is_forward()}}}
      .storing({job.type});
}

// `over_runs` launches a kernel on each run, given its name and its tensors. `input` is what the
// last step is to read of it.
template <class Launch>
void add_steps(Plan& plan, const Norm& job, const Program& program, const Teams& teams,
               const shared::Runs& runs, Address input, Launch over_runs) {
  const bool forward = job.is_forward();
  const Address moments =
      plan.allocate(sizeof(shared::Moments) / float_bytes * job.sets * runs.runs);
  const Address formulas = plan.allocate(shared::TERMS_OF_A_FORMULA * job.sets);
  const Address activated = forward ? Address{} : job["output"];
  if (job.training || !forward)
    over_runs("survey", job["input"], job["grad_output"], activated, job.given_mean(), moments);

  const Teams mergers = teams.sharing(runs.runs, 2);
  if (forward) {
    mergers.launch(plan, program, "forward_formulas", job.sets, runs.runs, runs, moments,
                   job["weights"], job["bias"], job["running_mean"], job["running_variance"],
                   job["saved_mean"], job["saved_inverse_std"], formulas);
  } else {
    mergers.launch(plan, program, "backward_formulas", job.sets, runs.runs, runs, moments,
                   job["weights"], job.given_mean(), job.given_spread(), job["grad_weights"],
                   job["grad_bias"], formulas);
  }
  if (const Address result = forward ? job["output"] : job["grad_input"]) {
    over_runs("apply", formulas, input, job["residual"], job["grad_output"], activated, result,
              job["grad_residual"]);
  }
}

// The gradient in inference does not depend on it.
Address input_to_apply(const Norm& job) {
  return job.is_forward() || job.training ? job["input"] : Address{};
}

Index row_length(const Norm& job) { return job.inner; }

// A large plane is cut, so that a few fill the device and each stays in a cache for its passes.
// Where planes are single values, neighbouring work-items take neighbouring channels.
shared::Runs runs_as_rows(const Norm& job) {
  if (job.inner > 1) {
    constexpr Index longest = 16384;
    const Index length =
        std::min(round_up(equal_piece(job.inner, longest), Teams::chunk), job.inner);
    return runs_of(job, job.outer, length, length);
  }
  constexpr Index most_runs = 65536;  // each takes scratch
  const Index length = std::min(std::max<Index>(32, ceil_div(job.outer, most_runs)), job.outer);
  return runs_of(job, 1, length, length * job.sets);
}

void add_rows(Plan& plan, const Norm& job, const Teams& teams) {
  const shared::Runs runs = runs_as_rows(job);
  const Program program = program_for("norm/batch_norm.cl", job);
  add_steps(plan, job, program, teams, runs, input_to_apply(job),
            [&](const char* kernel, auto... tensors) {
              teams.launch(plan, program, kernel, job.sets * runs.runs, runs.cuts.run_length, runs,
                           tensors...);
            });
}

CandidateList<Norm> rows_candidates(const Norm& tuned, const Target& target) {
  if (tuned.layout != Layout::nchw) return {.declined = "takes NCHW"};
  return in_teams<Norm, row_length, add_rows>(tuned, target);
}

// Planes of one value lie as they would in NHWC.
bool has_planes(const Norm& job) { return job.layout == Layout::nchw && job.inner > 1; }

// A run is long enough to be worth its moments, and short enough for a lane's plain sums.
void add_channels(Plan& plan, const Norm& job, Index width, Index groups_per_core) {
  const Device& device = plan.device();
  const Teams teams{width, device.is_cpu ? 1 : channels_group(device), 1};
  const bool is_planar = has_planes(job);
  const Index vectors = job.sets * job.inner / width;
  const Index columns =
      is_planar ? teams.threads : equal_piece(vectors, std::max<Index>(teams.threads / width, 1));
  const Index blocks = ceil_div(vectors, columns), lanes = teams.threads / columns;
  const Index to_fill = ceil_div(job.outer * blocks, lanes * device.cores * groups_per_core);
  const Index per_lane = std::clamp<Index>(round_up(to_fill, 4), 8, 64);
  const Index pixels = std::min(job.outer, per_lane * lanes),
              stretches = ceil_div(job.outer, pixels);
  const Index values_of_a_pixel = is_planar ? width : 1;
  shared::Runs runs = runs_of(job, job.inner / values_of_a_pixel, pixels * values_of_a_pixel,
                              pixels * job.sets * job.inner);
  runs.columns = columns;
  runs.blocks = blocks;

  const Program program = program_for("norm/batch_channels.cl", job)
                              .with({{"BACKWARD", !job.is_forward()},
                                     {"PLANAR", is_planar},
                                     needs_alignment(device, width)});
  add_steps(plan, job, program, teams, runs, job["input"],
            [&](const char* kernel, auto... tensors) {
              plan.launch(teams.specialised(program, device), kernel,
                          {stretches * blocks, teams.threads}, runs, tensors...);
            });
}

// Rows of a few small pixels are whole chunks. A run is as long as plain sums allow.
void add_pixels(Plan& plan, const Norm& job) {
  constexpr Index longest_row = 1024, most_rows = 128;
  const Teams teams{Teams::chunk, 1, 1};
  const Index pixels_in_a_row = job.sets < 4 * Teams::chunk ? Teams::chunk : 1;
  const Index columns = equal_piece(job.sets, longest_row), blocks = ceil_div(job.sets, columns);
  const Index to_fill = ceil_div(job.outer * blocks, pixels_in_a_row * plan.device().cores);
  const Index pixels =
      std::min(std::clamp<Index>(to_fill, 16, most_rows) * pixels_in_a_row, job.outer);
  shared::Runs runs = runs_of(job, 1, pixels, pixels * job.sets);
  runs.step = pixels_in_a_row * job.sets;
  runs.columns = columns;
  runs.blocks = blocks;
  const Program program =
      program_for("norm/batch_pixels.cl", job).with({{"LONGEST_ROW", longest_row}});
  add_steps(plan, job, program, teams, runs, input_to_apply(job),
            [&](const char* kernel, auto... tensors) {
              plan.launch(teams.specialised(program, plan.device()), kernel,
                          {runs.runs * blocks, 1}, runs, tensors...);
            });
}

// They differ in how finely they share out the work, so they have one program.
CandidateList<Norm> channels_candidates(const Norm& tuned, const Target& target) {
  const bool is_planar = has_planes(tuned);
  // With fewer, the moments of a run would be as large as the run.
  if (is_planar && (tuned.outer < 8 || target.device.is_cpu))
    return {.declined = "takes NHWC, or on a GPU at least 8 images"};
  const Index width = channel_width(target.device, tuned.type, is_planar ? tuned.inner : tuned.sets,
                                    widest_in_registers(target.device));
  CandidateList<Norm> candidates;
  if (target.device.is_cpu) candidates.list.push_back({"cpu", true, add_pixels});
  for (const Index groups : {8, 4, 16}) {
    candidates.list.push_back(
        {fmt::format("{}-{}", width, groups),
         !target.device.is_cpu && (!is_planar || is_narrow(tuned.type)),
         [=](Plan& plan, const Norm& job) { add_channels(plan, job, width, groups); }});
  }
  return candidates;
}

}  // namespace

std::vector<Family<Norm>> batch_norm_families(Direction /*direction*/) {
  return {{"rows", rows_candidates},
          {"channels", channels_candidates},
          {reference_name, always<Norm, add_norm_reference>}};
}

}  // namespace kernpick::detail
