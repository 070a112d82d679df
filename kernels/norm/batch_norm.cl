// Batch normalisation on the rows core.
//   SAVED  whether the survey is given each channel's mean
#define Real float16
#include "norm/batch_formulas.cl"

typedef struct {
  Team team;
  uint channel, index, start;
} Run;

INLINE Run run_of_item(const Rows rows, const Runs norm, bool from_the_end) {
  Run run = {team_of_item(rows)};
  if (from_the_end) run.team.index = rows.rows - 1 - run.team.index;
  run.index = run.team.index / norm.channels;
  run.channel = run.team.index - run.index * norm.channels;
  run.start = run.index * norm.per_run + run.channel * norm.per_channel;
  run.team = shortened(run.team, length_of_run(norm, run.index));
  run.team.step = norm.step;
  run.team.has_vectors &= norm.step == 1;
  return run;
}

// The gradient inside the activation.
INLINE Chunk load_gradient(const Runs norm, const Run run, uint at,
                           global const Element* grad_output, global const Element* output) {
  const Chunk gradient = load_chunk(grad_output + run.start, run.team, at, 0);
  if (KIND == NONE) return gradient;
  return gradient_from_output(activation_of(norm), gradient,
                              load_chunk(output + run.start, run.team, at, 0));
}

kernel GROUP_SIZE(THREADS) void survey(const Rows rows, const Runs norm, IN(input), IN(grad_output),
                                       IN(output), IN_AS(Wide, mean), OUT_AS(float, moments)) {
  TEAM_ROOM(room);
  const Run run = run_of_item(rows, norm, false);
  const Team team = run.team;
  global const Element* input = START(input) + run.start;
  const float estimate = SAVED ? load(START(mean) + run.channel) : estimate_mean(room, team, input);
  LongSum sum = {0};
  FOR_CHUNKS(at, team) {
    const Chunk g =
        grad_output_buffer ? load_gradient(norm, run, at, START(grad_output), START(output)) : 0;
    add_term(&sum, sums_of(load_chunk(input, team, at, estimate) - estimate, g, team.length));
  }
  const Moments found = moments_from(estimate, team_sum(room, team, value_of(sum)), team.length);
  if (leads(team)) ((global Moments*)START(moments))[run.channel * norm.runs + run.index] = found;
}

// Without an input, the result is g * gain alone. Rows are taken from the end, where the survey has
// just left the caches.
kernel GROUP_SIZE(THREADS) void apply(const Rows rows, const Runs norm, IN_AS(Wide, formulas),
                                      IN(input), IN(residual), IN(grad_output), IN(output),
                                      OUT(result), OUT(grad_residual)) {
  const Run run = run_of_item(rows, norm, true);
  float formula[TERMS_OF_A_FORMULA];
#pragma unroll
  for (int i = 0; i < TERMS_OF_A_FORMULA; ++i)
    formula[i] = load(START(formulas) + i * norm.channels + run.channel);
  FOR_CHUNKS(at, run.team) {
    const Chunk x = input_buffer ? load_chunk(START(input) + run.start, run.team, at, 0) : 0;
    const Chunk g =
        grad_output_buffer ? load_gradient(norm, run, at, START(grad_output), START(output)) : 0;
    Chunk result = g * formula[GAIN];
    if (input_buffer)
      result += (x - formula[ORIGIN] - formula[MEAN]) * formula[SLOPE] + formula[OFFSET];
    if (RESIDUAL && residual_buffer)
      result += load_chunk(START(residual) + run.start, run.team, at, 0);
    if (!grad_output_buffer) result = activated(activation_of(norm), result);
    store_chunk(START(result) + run.start, run.team, at, result, norm.accumulate);
    if (RESIDUAL && grad_residual_buffer)
      store_chunk(START(grad_residual) + run.start, run.team, at, g, norm.accumulate);
  }
}
