// Each row's share of a mean loss. The rows are cuts of a flat tensor.
#include "lib/rows.cl"
#include "norm/element_losses.cl"

kernel GROUP_SIZE(THREADS) void row_losses(const Rows rows, int elements, IN(input), IN(target),
                                           OUT_AS(Wide, losses)) {
  TEAM_ROOM(room);
  Team team = team_of_item(rows);
  const uint first = team.index * rows.length;
  team = shortened(team, elements - first);
  LongSum losses = {0};
  FOR_CHUNKS(at, team) {
    const Chunk x = load_chunk(START(input) + first, team, at, 0),
                target = load_chunk(START(target) + first, team, at, 0);
    add_term(&losses,
             sum_of(IS_BINARY ? within(team, at, LOSS_OF(x, target), 0) : LOSS_OF(x, target)));
  }
  const float sum = team_sum(room, team, value_of(losses));
  if (leads(team)) store(START(losses) + team.index, sum / elements);
}
