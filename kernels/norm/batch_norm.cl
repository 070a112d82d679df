// Batch normalisation on the rows core.
#include "norm/batch_chunks.cl"

typedef struct {
  Team team;
  uint channel, index, start;
} Run;

INLINE Run run_of_item(const Rows rows, const Runs norm, bool from_the_end) {
  Run run = {team_of_item(rows)};
  if (from_the_end) run.team.index = rows.rows - 1 - run.team.index;
  run.index = run.team.index / norm.channels;
  run.channel = run.team.index - run.index * norm.channels;
  uint stretch = run.index;
  const uint image = next_digit(&stretch, norm.cuts.abreast);
  run.start = image * norm.pitch + stretch * norm.per_run + run.channel * norm.per_channel;
  run.team = shortened(run.team, length_of_run(norm.cuts, run.index));
  run.team.step = norm.step;
  run.team.has_vectors &= norm.step == 1;
  return run;
}

kernel GROUP_SIZE(THREADS) void survey(const Rows rows, const Runs norm, IN(input), IN(grad_output),
                                       IN(output), IN_AS(Wide, mean), OUT_AS(float, moments)) {
  TEAM_ROOM(room);
  const Run run = run_of_item(rows, norm, false);
  const Team team = run.team;
  global const Element* input = START(input) + run.start;
  const float estimate = SAVED ? load(START(mean) + run.channel) : estimate_mean(room, team, input);
  const Tensors tensors = {.grad_output = OPTIONAL(grad_output), .output = OPTIONAL(output)};
  LongSum sum = {0};
  FOR_CHUNKS(at, team) {
    const Chunk g = load_gradient(norm, tensors, run.start, team, at);
    add_term(&sum, sums_of(load_chunk(input, team, at, estimate) - estimate, g, team.length));
  }
  const Moments found = moments_from(estimate, team_sum(room, team, value_of(sum)), team.length);
  if (leads(team)) ((global Moments*)START(moments))[run.channel * norm.runs + run.index] = found;
}

// Rows are taken from the end, where the survey has
// just left the caches.
kernel GROUP_SIZE(THREADS) void apply(const Rows rows, const Runs norm, IN_AS(Wide, formulas),
                                      IN(input), IN(residual), IN(grad_output), IN(output),
                                      OUT(result), OUT(grad_residual)) {
  const Run run = run_of_item(rows, norm, true);
  Chunk formula[TERMS_OF_A_FORMULA];
#pragma unroll
  for (int i = 0; i < TERMS_OF_A_FORMULA; ++i)
    formula[i] = load(START(formulas) + i * norm.channels + run.channel);
  const Tensors tensors = {OPTIONAL(input),  OPTIONAL(residual), OPTIONAL(grad_output),
                           OPTIONAL(output), START(result),      OPTIONAL(grad_residual)};
  FOR_CHUNKS(at, run.team) apply_formula(norm, formula, tensors, run.start, run.team, at);
}
