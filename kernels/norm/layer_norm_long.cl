// Layer normalisation of long rows, in three steps: the moments of each stretch, those of each row,
// and the results.
//   BACKWARD  whether it is for the gradients
#include "norm/layer_norm_chunks.cl"
#include "norm/merged_moments.cl"

INLINE global const Wide* from_column(global const Wide* parameters, const Team team) {
  return parameters ? parameters + team.first : 0;
}

kernel GROUP_SIZE(THREADS) void survey(const Rows rows, IN(input), IN(grad_output),
                                       IN_AS(Wide, weights), IN_AS(Wide, saved_mean),
                                       OUT_AS(float, surveys)) {
  TEAM_ROOM(room);
  const Team team = team_of_item(rows);
  const uint start = start_of(rows, team);
  global const Element* input = START(input) + start;
  const float mean = SAVED ? load(START(saved_mean) + team.row) : estimate_mean(room, team, input);
  const Moments found =
      moments_of(room, team, mean, input, BACKWARD ? START(grad_output) + start : 0,
                 BACKWARD ? from_column(OPTIONAL(weights), team) : 0);
  if (leads(team)) ((global Moments*)START(surveys))[own_survey(rows, team)] = found;
}

// The saved statistics are read if SAVED, and else written if they are not null.
kernel GROUP_SIZE(THREADS) void merge(const Rows rows, float epsilon, IN_AS(float, surveys),
                                      OUT_AS(Wide, saved_mean), OUT_AS(Wide, saved_inverse_std),
                                      OUT_AS(float, moments)) {
  TEAM_ROOM(room);
  const Team team = shortened(team_of_item(rows), rows.stretches);
  const Cuts cuts = {rows.length, rows.stretch_length, {1}, rows.length};
  const Moments row =
      merged(room, team, cuts, (global const Moments*)START(surveys) + first_survey(rows, team),
             SAVED ? START(saved_mean) + team.row : 0);
  if (leads(team)) ((global Moments*)START(moments))[team.row] = row;
  if (!SAVED)
    save_statistics(team, row, scale_of(row, epsilon), OPTIONAL(saved_mean),
                    OPTIONAL(saved_inverse_std));
}

#if !BACKWARD
kernel GROUP_SIZE(THREADS) void forward(const Rows rows, float epsilon, int accumulate,
                                        IN_AS(float, moments), IN(input), IN_AS(Wide, weights),
                                        IN_AS(Wide, bias), OUT(output)) {
  const Team team = team_of_item(rows);
  const Moments row = ((global const Moments*)START(moments))[team.row];
  const uint start = start_of(rows, team);
  normalise(team, row, scale_of(row, epsilon), START(input) + start,
            from_column(OPTIONAL(weights), team), from_column(OPTIONAL(bias), team),
            START(output) + start, accumulate);
}
#else
// `rows` counts the teams of one stretch, which take the batch's rows in turn. Each leaves a row of
// the weights' gradient and one of the bias's, unless those are null.
kernel GROUP_SIZE(THREADS) void backward(const Rows rows, int batch, float epsilon, int accumulate,
                                         int sums_accumulate, IN_AS(float, moments),
                                         IN(grad_output), IN(input), IN_AS(Wide, weights),
                                         IN_AS(Wide, saved_inverse_std), OUT(grad_input),
                                         OUT_AS(Wide, weight_sums), OUT_AS(Wide, bias_sums)) {
  const Team team = team_of_item(rows);
  FOR_CHUNKS(at, team) {
    const Chunk weights = load_or(1, from_column(OPTIONAL(weights), team), team, at);
    Chunk weight_sum = 0, bias_sum = 0;
    for (uint index = team.row; index < batch; index += rows.rows) {
      const uint start = index * rows.length + team.first;
      const Moments row = ((global const Moments*)START(moments))[index];
      const float scale = SAVED ? load(START(saved_inverse_std) + index) : scale_of(row, epsilon);
      const Chunk normal = deviations(row, START(input) + start, team, at) * scale;
      const Chunk gradient = load_chunk(START(grad_output) + start, team, at, 0);
      weight_sum += gradient * normal;
      bias_sum += gradient;
      if (!grad_input_buffer) continue;
      store_chunk(START(grad_input) + start, team, at,
                  INPUT_GRADIENT(row, rows, scale, normal, gradient * weights), accumulate);
    }
    const uint start = start_of(rows, team);
    if (weight_sums_buffer)
      store_chunk(START(weight_sums) + start, team, at, weight_sum, sums_accumulate);
    if (bias_sums_buffer)
      store_chunk(START(bias_sums) + start, team, at, bias_sum, sums_accumulate);
  }
}
#endif
