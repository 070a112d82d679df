// Layer normalisation on the rows core. The gradients find each row's statistics again, which
// costs less than saving them would cost the caller.
#include "common.cl"

#define Sums float4
#include "long_sum.cl"
#include "rows.cl"
#include "moments.cl"

INLINE Chunk deviations(const Moments row, global const float* inputs, const Team team, uint at) {
  return load(inputs, team, at, 0) - row.estimate - row.correction;
}

INLINE float scale_of(const Moments row, const Rows rows, float epsilon) {
  return 1 / sqrt(row.squares / rows.length + epsilon);
}

kernel GROUP_SIZE(THREADS) void forward(const Rows rows, float epsilon, int accumulate, IN(input),
                                        IN(weights), IN(bias), OUT(output)) {
  TEAM_ROOM(room);
  const Team team = team_of_item(rows);
  global const float* input = START(input) + team.index * rows.length;
  const Moments row = moments_of(room, team, input, 0, 0);
  const float scale = scale_of(row, rows, epsilon);
  FOR_CHUNKS(at, team) {
    const Chunk output =
        deviations(row, input, team, at) * scale * load(START(weights), team, at, 0) +
        load(START(bias), team, at, 0);
    store(START(output) + team.index * rows.length, team, at, output, accumulate);
  }
}

// In the gradients, `rows` counts the teams, which take the batch's rows in turn. Each leaves in
// `parts` its sums for the weights' gradient, and then for the bias's.
typedef struct {
  Team team;  // of no length past the end of the batch
  uint start;
} Turn;

INLINE Turn turn_at(const Rows rows, uint round, int batch) {
  const Team team = team_of_item(rows);
  const bool exists = round < batch && team.index < batch - round;
  return (Turn){shortened(team, exists ? rows.length : 0),
                exists ? (round + team.index) * rows.length : 0};
}

INLINE Chunk input_gradient(const Moments row, const Rows rows, float scale, Chunk normal,
                            Chunk g) {
  return scale * (g - row.gradient / rows.length - normal * (row.covariance / rows.length * scale));
}

kernel GROUP_SIZE(THREADS) void backward(const Rows rows, int batch, float epsilon, int accumulate,
                                         IN(grad_output), IN(input), IN(weights), OUT(grad_input),
                                         OUT(parts)) {
  TEAM_ROOM(room);
  for (uint round = 0; round < batch; round += rows.rows) {
    const Turn turn = turn_at(rows, round, batch);
    const Team team = turn.team;
    global const float* input = START(input) + turn.start;
    global const float* gradients = START(grad_output) + turn.start;
    global float* sums = START(parts) + (size_t)team.index * 2 * rows.length;
    const Moments row = moments_of(room, team, input, gradients, OPTIONAL(weights));
    const float scale = scale_of(row, rows, epsilon);
    FOR_CHUNKS(at, team) {
      const Chunk normal = deviations(row, input, team, at) * scale;
      const Chunk gradient = load(gradients, team, at, 0);
      if (grad_input_buffer) {
        const Chunk g = gradient * load(START(weights), team, at, 0);
        store(START(grad_input) + turn.start, team, at, input_gradient(row, rows, scale, normal, g),
              accumulate);
      }
      if (!parts_buffer) continue;
      store(sums, team, at, gradient * normal, round > 0);
      store(sums + rows.length, team, at, gradient, round > 0);
    }
  }
}

// The same where a work-item has one chunk of a row. Everything stays in registers, and the next
// row is on its way meanwhile.
kernel GROUP_SIZE(THREADS) void backward_of_short_rows(const Rows rows, int batch, float epsilon,
                                                       int accumulate, IN(grad_output), IN(input),
                                                       IN(weights), OUT(grad_input), OUT(parts)) {
  TEAM_ROOM(room);
  const Team whole = team_of_item(rows);
  const uint at = whole.lane * WIDTH;
  const Chunk weights = weights_buffer ? load(START(weights), whole, at, 0) : 0;
  Chunk weight_sums = 0, bias_sums = 0;
  Turn next = turn_at(rows, 0, batch);
  Chunk next_x = load(START(input) + next.start, next.team, at, 0);
  Chunk next_gradient = load(START(grad_output) + next.start, next.team, at, 0);
  for (uint round = 0; round < batch; round += rows.rows) {
    const Turn turn = next;
    const Chunk x = next_x, gradient = next_gradient;
    next = turn_at(rows, round + rows.rows, batch);
    next_x = load(START(input) + next.start, next.team, at, 0);
    next_gradient = load(START(grad_output) + next.start, next.team, at, 0);

    const float estimate = team_sum(room, whole, sum_of(x)).s0 / rows.length;
    const Chunk d = within(turn.team, at, x - estimate, 0);
    const Moments row =
        moments_from(estimate, team_sum(room, whole, sums_of(d, gradient * weights)), rows.length);
    const float scale = scale_of(row, rows, epsilon);
    const Chunk normal = (d - row.correction) * scale;
    weight_sums += gradient * normal;
    bias_sums += gradient;
    if (!grad_input_buffer) continue;
    store(START(grad_input) + turn.start, turn.team, at,
          input_gradient(row, rows, scale, normal, gradient * weights), accumulate);
  }
  if (!parts_buffer) return;
  global float* sums = START(parts) + (size_t)whole.index * 2 * rows.length;
  store(sums, whole, at, weight_sums, false);
  store(sums + rows.length, whole, at, bias_sums, false);
}
