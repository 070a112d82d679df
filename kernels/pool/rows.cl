// Global pooling on the rows core: each plane is a row. Columns are compared as floats, so planes
// have at most 2^24 pixels.
#define Sums float2
#include "lib/rows.cl"

typedef struct {
  float2 of_team;  // the row's largest number, and the column of its last NaN or -1
  uint at;         // the first chunk that has this work-item's largest
} Survey;

INLINE Survey survey(local float2* room, const Team team, global const Element* row) {
  Survey found = {(float2)(-INFINITY, -1), team.lane * WIDTH};
  FOR_CHUNKS(at, team) {
    const Chunk x = load_chunk(row, team, at, -INFINITY);
    const float largest = largest_of(x);
    if (largest > found.of_team.x) found.of_team.x = largest, found.at = at;
    if (isnan(sum_of(fabs(x))))
      found.of_team.y = largest_of(isnan(x) ? convert_float16(columns_at(team, at)) : -1);
  }
  found.of_team = team_max(room, team, found.of_team);
  return found;
}

kernel GROUP_SIZE(THREADS) void largest(const Rows rows, int accumulate, IN(input), OUT(output)) {
  TEAM_ROOM(room);
  const Team team = team_of_item(rows);
  const float2 found = survey(room, team, START(input) + team.index * rows.length).of_team;
  if (leads(team)) put(START(output) + team.index, found.y < 0 ? found.x : NAN, accumulate);
}

kernel GROUP_SIZE(THREADS) void mean(const Rows rows, int accumulate, IN(input), OUT(output)) {
  TEAM_ROOM(room);
  const Team team = team_of_item(rows);
  LongSum sum = {0};
  FOR_CHUNKS(at, team)
  add_term(&sum, sum_of(load_chunk(START(input) + team.index * rows.length, team, at, 0)));
  const float total = team_sum(room, team, value_of(sum)).x;
  if (leads(team)) put(START(output) + team.index, total / rows.length, accumulate);
}

kernel GROUP_SIZE(THREADS) void largest_gradient(const Rows rows, int accumulate, IN(grad_output),
                                                 IN(input), OUT(grad_input)) {
  TEAM_ROOM(room);
  const Team team = team_of_item(rows);
  global const Element* input = START(input) + team.index * rows.length;
  const Survey surveyed = survey(room, team, input);
  const float2 found = surveyed.of_team;
  const int16 equal = load_chunk(input, team, surveyed.at, NAN) == found.x;
  const Chunk negated = equal ? -convert_float16(columns_at(team, surveyed.at)) : -INFINITY;
  const float first = -team_max(room, team, largest_of(negated)).x;
  const uint winner = found.y < 0 ? first : found.y;
  const Chunk gradient = load(START(grad_output) + team.index);
  FOR_CHUNKS(at, team) {
    store_chunk(START(grad_input) + team.index * rows.length, team, at,
                columns_at(team, at) == winner ? gradient : 0, accumulate);
  }
}

kernel GROUP_SIZE(THREADS) void mean_gradient(const Rows rows, int accumulate, IN(grad_output),
                                              IN(input), OUT(grad_input)) {
  const Team team = team_of_item(rows);
  const Chunk gradient = load(START(grad_output) + team.index) / rows.length;
  FOR_CHUNKS(at, team)
  store_chunk(START(grad_input) + team.index * rows.length, team, at, gradient, accumulate);
}
