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

kernel GROUP_SIZE(THREADS) void forward(const Rows rows, float epsilon, int accumulate, IN(input),
                                        IN(weights), IN(bias), OUT(output)) {
  TEAM_ROOM(room);
  const Team team = team_of_item(rows);
  global const float* input = START(input) + team.index * rows.length;
  const Moments row = moments_of(room, team, input, 0, 0);
  const float scale = 1 / sqrt(row.squares / rows.length + epsilon);
  FOR_CHUNKS(at, team) {
    const Chunk output =
        deviations(row, input, team, at) * scale * load(START(weights), team, at, 0) +
        load(START(bias), team, at, 0);
    store(START(output) + team.index * rows.length, team, at, output, accumulate);
  }
}

// Here `rows` counts the teams, which take the batch's rows in turn. Each leaves in `parts` its
// sums for the weights' gradient, and then for the bias's. Those of the first chunk stay in
// registers until the end.
kernel GROUP_SIZE(THREADS) void backward(const Rows rows, int batch, float epsilon, int accumulate,
                                         IN(grad_output), IN(input), IN(weights), OUT(grad_input),
                                         OUT(parts)) {
  TEAM_ROOM(room);
  const Team whole = team_of_item(rows);
  global float* weight_sums = START(parts) + (size_t)whole.index * 2 * rows.length;
  global float* bias_sums = weight_sums + rows.length;
  Chunk first_weights = 0, first_bias = 0;
  for (uint round = 0; round < batch; round += rows.rows) {
    Team team = whole;
    if (round + whole.index >= batch) team.length = 0;
    const uint start = team.length > 0 ? (round + whole.index) * rows.length : 0;
    global const float* input = START(input) + start;
    global const float* gradients = START(grad_output) + start;
    const Moments row = moments_of(room, team, input, gradients, OPTIONAL(weights));
    const float scale = 1 / sqrt(row.squares / rows.length + epsilon);
    const float mean = row.gradient / rows.length;
    const float slope = row.covariance / rows.length * scale;
    FOR_CHUNKS(at, team) {
      const Chunk normal = deviations(row, input, team, at) * scale;
      const Chunk gradient = load(gradients, team, at, 0);
      if (grad_input_buffer) {
        const Chunk g = gradient * load(START(weights), team, at, 0);
        store(START(grad_input) + start, team, at, scale * (g - mean - normal * slope), accumulate);
      }
      if (at == team.lane * WIDTH) {
        first_weights += gradient * normal;
        first_bias += gradient;
      } else if (parts_buffer) {
        store(weight_sums, team, at, gradient * normal, round > 0);
        store(bias_sums, team, at, gradient, round > 0);
      }
    }
  }
  if (!parts_buffer) return;
  store(weight_sums, whole, whole.lane * WIDTH, first_weights, false);
  store(bias_sums, whole, whole.lane * WIDTH, first_bias, false);
}
