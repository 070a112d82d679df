// Softmax along rows, and its gradient.
#include "norm/normaliser.cl"
#include "norm/softmax_gradient.cl"
#include "norm/softmax_mask.cl"

kernel GROUP_SIZE(THREADS) void softmax(const Rows rows, float scale, uint period, int accumulate,
                                        IN(input), IN_AS(Integer, lengths), OUT(output),
                                        IN_AS(float, surveys)) {
  TEAM_ROOM(room);
  const Team team = team_of_item(rows);
  const Team seen = unmasked(team, period, OPTIONAL(lengths));
  global const Element* input = START(input) + start_of(rows, team);
  const Normaliser by =
      row_normaliser(room, rows, seen, input, (global const float2*)START(surveys), scale,
                     period > 0 || lengths_buffer);
  const float inverse = by.sum == 0 ? 0 : 1 / by.sum;
  FOR_CHUNKS(at, team) {
    const Chunk output =
        LOG ? (by.sign * load_chunk(input, team, at, 0) - by.largest) * by.scale - log(by.sum)
        : at < seen.length ? within(seen, at, weights_of(by, input, seen, at) * inverse, 0)
                           : 0;
    store_chunk(START(output) + start_of(rows, team), team, at, output, accumulate);
  }
}

// The whole group must call it.
INLINE float sum_of_terms(local float* room, const Team team, global const Element* a,
                          global const Element* b) {
  LongSum sum = {0};
  FOR_CHUNKS(at, team)
  add_term(&sum, sum_of(TERM_OF(load_chunk(a, team, at, 0), load_chunk(b, team, at, 0))));
  return team_sum(room, team, value_of(sum));
}

kernel GROUP_SIZE(THREADS) void softmax_gradient(const Rows rows, float scale, int accumulate,
                                                 IN(grad_output), OUT(grad_input), IN(output),
                                                 IN_AS(float, surveys)) {
  TEAM_ROOM(room);
  const Team team = team_of_item(rows);
  global const Element* gradient = START(grad_output) + start_of(rows, team);
  global const Element* output = START(output) + start_of(rows, team);
  const float mean = IN_STRETCHES ? sum_of_surveys(room, rows, team, START(surveys))
                                  : sum_of_terms(room, team, gradient, output);
  FOR_CHUNKS(at, team) {
    store_chunk(
        START(grad_input) + start_of(rows, team), team, at,
        scale * SLOPE_OF(load_chunk(gradient, team, at, 0), load_chunk(output, team, at, 0), mean),
        accumulate);
  }
}

#if IN_STRETCHES
kernel GROUP_SIZE(THREADS) void survey(const Rows rows, float scale, uint period, IN(input),
                                       IN_AS(Integer, lengths), OUT_AS(float, surveys)) {
  TEAM_ROOM(room);
  const Team team = team_of_item(rows);
  survey_logits(room, rows, team, unmasked(team, period, OPTIONAL(lengths)),
                START(input) + start_of(rows, team), scale, (global float2*)START(surveys));
}

kernel GROUP_SIZE(THREADS) void survey_gradient(const Rows rows, IN(grad_output), IN(output),
                                                OUT_AS(float, surveys)) {
  TEAM_ROOM(room);
  const Team team = team_of_item(rows);
  const uint start = start_of(rows, team);
  const float sum = sum_of_terms(room, team, START(grad_output) + start, START(output) + start);
  if (leads(team)) START(surveys)[own_survey(rows, team)] = sum;
}
#endif
