// Layer normalisation on the held core.
//   BACKWARD  which kernel it has, since the gradients need smaller shares of a row
#include "norm/layer_norm_rows.cl"

#include "lib/held.cl"

// The weights or the bias, which may be null.
INLINE void load_parameters(Real values[PIECES], global const Wide* parameters, const Team team,
                            float absent) {
  FOR_PIECES(i) values[i] = absent;
  if (!parameters) return;
  AT_ITS_ALIGNMENT(aligned, IS_ALIGNED(WIDTH, parameters)) {
    FOR_PIECES(i) {
      if (has_piece(team, i)) values[i] = load_channels(parameters + column_of(team, i), aligned);
    }
  }
}

// In the sums of its row. Those of a row that does not exist are not used.
INLINE bool counts(const Team team, int piece) { return IS_FULL || has_piece(team, piece); }

// As estimate_mean makes it. The whole group must call it.
INLINE float estimate_held_mean(local float4* room, const Rows rows, const Team team,
                                const Real x[PIECES], float first) {
  if (!CENTRED) return 0;
  float excess = 0;
  FOR_PIECES(i) excess += counts(team, i) ? sum_of_piece(x[i] - first) : 0;
  return first + across_team(room, team, excess, 1, false).s0 / rows.length;
}

#if !BACKWARD
kernel GROUP_SIZE(THREADS) void forward(const Rows rows, float epsilon, int accumulate, IN(input),
                                        IN_AS(Wide, weights), IN_AS(Wide, bias),
                                        OUT_AS(Wide, saved_mean), OUT_AS(Wide, saved_inverse_std),
                                        OUT(output)) {
  TEAM_ROOM(room);
  const Team team = team_of_item(rows);
  global const Element* input = START(input) + team.index * rows.length;
  const float first = first_of(input, team);
  Real x[PIECES];
  unpack_row(x, fetch_row(input, team));
  const float estimate = estimate_held_mean(room, rows, team, x, first);

  float4 sums = 0;
  FOR_PIECES(i) {
    x[i] -= estimate;
    if (counts(team, i))
      sums += (float4)(sum_of_piece(x[i]), sum_of_piece(x[i] * (1.0f / rows.length) * x[i]), 0, 0);
  }
  const Moments row = moments_from(estimate, across_team(room, team, sums, 2, false), rows.length);
  const float scale = scale_of(row, epsilon);
  save_statistics(team, row, scale, OPTIONAL(saved_mean), OPTIONAL(saved_inverse_std));

  Real parameters[PIECES];
  load_parameters(parameters, OPTIONAL(weights), team, 1);
  FOR_PIECES(i) x[i] = (x[i] - row.correction) * scale * parameters[i];
  load_parameters(parameters, OPTIONAL(bias), team, 0);
  FOR_PIECES(i) x[i] += parameters[i];
  put_row(START(output) + team.index * rows.length, team, x, accumulate);
}
#else
// What the gradients read of one row.
typedef struct {
  Turn turn;
  Held rows[2];       // of the input and of the gradient
  float mean, scale;  // if they were saved
} Fetched;

kernel GROUP_SIZE(THREADS) void backward(const Rows rows, int batch, float epsilon, int accumulate,
                                         IN(grad_output), IN(input), IN_AS(Wide, weights),
                                         IN_AS(Wide, saved_mean), IN_AS(Wide, saved_inverse_std),
                                         OUT(grad_input), OUT_AS(Wide, partial_sums)) {
  TEAM_ROOM(room);
  const Team whole = team_of_item(rows);
  Real weights[PIECES], weight_sums[PIECES] = {0}, bias_sums[PIECES] = {0};
  load_parameters(weights, OPTIONAL(weights), whole, 1);
  FOR_PIECES(i) weights[i] = AWAITED(weights[i]);

  // The next row is on its way while one is worked on. The first round only fetches.
  Fetched next = {turn_at(rows, batch, batch)};
  for (uint round = 0; round < (uint)batch + rows.rows; round += rows.rows) {
    const Fetched now = next;
    const Team team = now.turn.team;
    const float first = AWAITED(first_of(START(input) + now.turn.start, team));
    next.turn = turn_at(rows, round, batch);
    fetch_rows(next.rows, START(input) + next.turn.start, START(grad_output) + next.turn.start,
               next.turn.team);
    if (SAVED) next.mean = load(START(saved_mean) + next.turn.row);
    if (SAVED) next.scale = load(START(saved_inverse_std) + next.turn.row);

    Real x[PIECES], gradient[PIECES];
    unpack_row(x, now.rows[0]);
    unpack_row(gradient, now.rows[1]);
    const float estimate =
        SAVED ? (team.length > 0 ? now.mean : 0) : estimate_held_mean(room, rows, team, x, first);
    float4 sums = 0;
    FOR_PIECES(i) {
      x[i] -= estimate;
      const Real g = gradient[i] * weights[i];
      if (counts(team, i))
        sums += (float4)(sum_of_piece(x[i]), sum_of_piece(x[i] * (1.0f / rows.length) * x[i]),
                         sum_of_piece(g), sum_of_piece(g * x[i]));
    }
    if (SAVED) sums.s0 = sums.s1 = 0;
    const Moments row = moments_about(estimate, team_sum(room, team, sums), rows.length);
    const float scale = SAVED ? now.scale : scale_of(row, epsilon);

    // A row that does not exist has only zeros, and must add nothing.
    const float slope = team.length > 0 ? scale : 0;
    FOR_PIECES(i) {
      const Real normal = (x[i] - row.correction) * slope;
      weight_sums[i] += gradient[i] * normal;
      bias_sums[i] += gradient[i];
      x[i] = INPUT_GRADIENT(row, rows, scale, normal, gradient[i] * weights[i]);
    }
    if (grad_input_buffer) put_row(START(grad_input) + now.turn.start, team, x, accumulate);
  }

  if (!partial_sums_buffer) return;
  FOR_PIECES(i) {
    if (!has_piece(whole, i)) continue;
    global Wide* sums =
        START(partial_sums) + (size_t)whole.index * rows.length + column_of(whole, i);
    store_channels(sums, weight_sums[i], true);
    store_channels(sums + (size_t)rows.rows * rows.length, bias_sums[i], true);
  }
}
#endif
