// Softmax and its gradient, on the held core.
#include "lib/exp.cl"
#include "lib/held.cl"
#include "norm/softmax_gradient.cl"
#include "norm/softmax_mask.cl"

// The piece with `fill` past the row's end.
INLINE Real within(const Team team, int i, Real piece, float fill) {
  if (column_of(team, i) + WIDTH <= team.length) return piece;
  return columns_of(team, i) < (int)team.length ? piece : fill;
}

// Subtracting before scaling keeps the differences between large logits exact.
kernel GROUP_SIZE(THREADS) void softmax(const Rows rows, float scale, uint period, int accumulate,
                                        IN(input), IN_AS(Integer, lengths), OUT(output)) {
  TEAM_ROOM(room);
  const Team team = team_of_item(rows);
  const Team seen = unmasked(team, period, OPTIONAL(lengths));
  Real x[PIECES];
  unpack_row(x, fetch_row(START(input) + team.index * rows.length, seen));

  const float sign = scale < 0 ? -1 : 1;
  float largest = -INFINITY;
  FOR_PIECES(i) largest = fmax(largest, largest_of_piece(within(seen, i, sign * x[i], -INFINITY)));
  largest = team_max(room, team, largest);
  if ((period > 0 || lengths_buffer) && largest == -INFINITY) largest = 0;

  float sum = 0;
  FOR_PIECES(i) {
    const Real logit = (sign * x[i] - largest) * fabs(scale), weight = EXP_ON_A_GPU(logit);
    x[i] = LOG ? logit : weight;
    sum += sum_of_piece(within(seen, i, weight, 0));
  }
  sum = team_sum(room, team, sum);
  const float inverse = sum == 0 ? 0 : 1 / sum;
  FOR_PIECES(i) x[i] = LOG ? x[i] - log(sum) : within(seen, i, x[i] * inverse, 0);
  put_row(START(output) + team.index * rows.length, team, x, accumulate);
}

kernel GROUP_SIZE(THREADS) void softmax_gradient(const Rows rows, float scale, int accumulate,
                                                 IN(grad_output), OUT(grad_input), IN(output)) {
  TEAM_ROOM(room);
  const Team team = team_of_item(rows);
  const uint start = team.index * rows.length;
  Held held[2];
  fetch_rows(held, START(grad_output) + start, START(output) + start, team);
  Real gradient[PIECES], output[PIECES];
  unpack_row(gradient, held[0]);
  unpack_row(output, held[1]);

  float sum = 0;
  FOR_PIECES(i) sum += sum_of_piece(TERM_OF(gradient[i], output[i]));
  const float mean = team_sum(room, team, sum);
  FOR_PIECES(i) gradient[i] = scale * SLOPE_OF(gradient[i], output[i], mean);
  put_row(START(grad_input) + start, team, gradient, accumulate);
}
