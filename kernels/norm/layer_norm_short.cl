// Layer normalisation's gradients where a work-item has one chunk of a row. Everything stays in
// registers, and the next row is on its way meanwhile.
#include "norm/layer_norm_rows.cl"

kernel GROUP_SIZE(THREADS) void backward(const Rows rows, int batch, float epsilon, int accumulate,
                                         IN(grad_output), IN(input), IN_AS(Wide, weights),
                                         IN_AS(Wide, saved_mean), IN_AS(Wide, saved_inverse_std),
                                         OUT(grad_input), OUT_AS(Wide, partial_sums)) {
  TEAM_ROOM(room);
  const Team whole = team_of_item(rows);
  const uint at = whole.lane * WIDTH;
  const Chunk weights = load_or(1, OPTIONAL(weights), whole, at);
  Chunk weight_sums = 0, bias_sums = 0;
  Turn next = turn_at(rows, 0, batch);
  Chunk next_x = load_chunk(START(input) + next.start, next.team, at, 0);
  Chunk next_gradient = load_chunk(START(grad_output) + next.start, next.team, at, 0);
  float next_first = first_of(START(input) + next.start, next.team);
  for (uint round = 0; round < batch; round += rows.rows) {
    const Turn turn = next;
    const Chunk x = next_x, gradient = next_gradient;
    const float first = next_first;
    next = turn_at(rows, round + rows.rows, batch);
    next_x = load_chunk(START(input) + next.start, next.team, at, 0);
    next_gradient = load_chunk(START(grad_output) + next.start, next.team, at, 0);
    next_first = first_of(START(input) + next.start, next.team);

    const float excess = sum_of(within(turn.team, at, x - first, 0));
    const float estimate = SAVED ? load(START(saved_mean) + turn.row)
                                 : first + team_sum(room, whole, excess).s0 / rows.length;
    const Chunk d = within(turn.team, at, x - estimate, 0);
    const Moments row = moments_about(
        estimate, team_sum(room, whole, sums_of(d, gradient * weights, rows.length)), rows.length);
    const float scale = SAVED ? load(START(saved_inverse_std) + turn.row) : scale_of(row, epsilon);
    const Chunk normal = (d - row.correction) * scale;
    weight_sums += gradient * normal;
    bias_sums += gradient;
    if (!grad_input_buffer) continue;
    store_chunk(START(grad_input) + turn.start, turn.team, at,
                input_gradient(row, rows, scale, normal, gradient * weights), accumulate);
  }
  if (!partial_sums_buffer) return;
  global Wide* sums = START(partial_sums) + (size_t)whole.index * 2 * rows.length;
  store_chunk(sums, whole, at, weight_sums, false);
  store_chunk(sums + rows.length, whole, at, bias_sums, false);
}
