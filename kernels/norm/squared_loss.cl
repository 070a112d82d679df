// Each row's share of a mean squared difference. The rows are cuts of a flat tensor.
#include "lib/rows.cl"

kernel GROUP_SIZE(THREADS) void row_losses(const Rows rows, int elements, IN(input), IN(target),
                                           OUT_AS(Wide, losses)) {
  TEAM_ROOM(room);
  Team team = team_of_item(rows);
  const uint first = team.index * rows.length;
  team = shortened(team, elements - first);
  LongSum squares = {0};
  FOR_CHUNKS(at, team) {
    const Chunk error = load_chunk(START(input) + first, team, at, 0) -
                        load_chunk(START(target) + first, team, at, 0);
    add_term(&squares, sum_of(error * error));
  }
  const float sum = team_sum(room, team, value_of(squares));
  if (leads(team)) store(START(losses) + team.index, sum / elements);
}
