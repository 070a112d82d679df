// Softmax along rows, and its gradient.
#include "norm/normaliser.cl"
#include "norm/softmax_mask.cl"

kernel GROUP_SIZE(THREADS) void softmax(const Rows rows, float scale, uint period, int accumulate,
                                        IN(input), IN_AS(Integer, lengths), OUT(output)) {
  TEAM_ROOM(room);
  const Team team = team_of_item(rows);
  const Team seen = unmasked(team, period, OPTIONAL(lengths));
  global const Element* input = START(input) + team.index * rows.length;
  const Normaliser by = normaliser_of(room, seen, input, scale, period > 0 || lengths_buffer);
  const float inverse = by.sum == 0 ? 0 : 1 / by.sum;
  FOR_CHUNKS(at, team) {
    const Chunk output =
        at < seen.length ? within(seen, at, weights_of(by, input, seen, at) * inverse, 0) : 0;
    store_chunk(START(output) + team.index * rows.length, team, at, output, accumulate);
  }
}

kernel GROUP_SIZE(THREADS) void softmax_gradient(const Rows rows, float scale, int accumulate,
                                                 IN(grad_output), OUT(grad_input), IN(output)) {
  TEAM_ROOM(room);
  const Team team = team_of_item(rows);
  global const Element* gradient = START(grad_output) + team.index * rows.length;
  global const Element* output = START(output) + team.index * rows.length;
  LongSum sum = {0};
  FOR_CHUNKS(at, team)
  add_term(&sum, sum_of(load_chunk(gradient, team, at, 0) * load_chunk(output, team, at, 0)));
  const float mean = team_sum(room, team, value_of(sum));
  FOR_CHUNKS(at, team) {
    store_chunk(
        START(grad_input) + team.index * rows.length, team, at,
        scale * load_chunk(output, team, at, 0) * (load_chunk(gradient, team, at, 0) - mean),
        accumulate);
  }
}
