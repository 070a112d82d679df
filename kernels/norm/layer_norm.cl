// Layer normalisation on the rows core.
#include "norm/layer_norm_chunks.cl"

kernel GROUP_SIZE(THREADS) void forward(const Rows rows, float epsilon, int accumulate, IN(input),
                                        IN_AS(Wide, weights), IN_AS(Wide, bias),
                                        OUT_AS(Wide, saved_mean), OUT_AS(Wide, saved_inverse_std),
                                        OUT(output)) {
  TEAM_ROOM(room);
  const Team team = team_of_item(rows);
  global const Element* input = START(input) + team.index * rows.length;
  const Moments row = moments_of(room, team, estimate_mean(room, team, input), input, 0, 0);
  const float scale = scale_of(row, epsilon);
  save_statistics(team, row, scale, OPTIONAL(saved_mean), OPTIONAL(saved_inverse_std));
  normalise(team, row, scale, input, OPTIONAL(weights), OPTIONAL(bias),
            START(output) + team.index * rows.length, accumulate);
}

kernel GROUP_SIZE(THREADS) void backward(const Rows rows, int batch, float epsilon, int accumulate,
                                         IN(grad_output), IN(input), IN_AS(Wide, weights),
                                         IN_AS(Wide, saved_mean), IN_AS(Wide, saved_inverse_std),
                                         OUT(grad_input), OUT_AS(Wide, partial_sums)) {
  TEAM_ROOM(room);
  for (uint round = 0; round < batch; round += rows.rows) {
    const Turn turn = turn_at(rows, round, batch);
    const Team team = turn.team;
    global const Element* input = START(input) + turn.start;
    global const Element* gradients = START(grad_output) + turn.start;
    global Wide* sums = START(partial_sums) + (size_t)team.index * rows.length;
    const float mean =
        SAVED ? load(START(saved_mean) + turn.row) : estimate_mean(room, team, input);
    const Moments row = moments_of(room, team, mean, input, gradients, OPTIONAL(weights));
    const float scale = SAVED ? load(START(saved_inverse_std) + turn.row) : scale_of(row, epsilon);
    FOR_CHUNKS(at, team) {
      const Chunk normal = deviations(row, input, team, at) * scale;
      const Chunk gradient = load_chunk(gradients, team, at, 0);
      if (grad_input_buffer) {
        const Chunk g = gradient * load_or(1, OPTIONAL(weights), team, at);
        store_chunk(START(grad_input) + turn.start, team, at,
                    INPUT_GRADIENT(row, rows, scale, normal, g), accumulate);
      }
      if (!partial_sums_buffer) continue;
      store_chunk(sums, team, at, gradient * normal, round > 0);
      store_chunk(sums + (size_t)rows.rows * rows.length, team, at, gradient, round > 0);
    }
  }
}
