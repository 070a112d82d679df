// Global pooling on the rows core: each plane is a row. Columns are compared as floats, so a team
// takes at most 2^24 pixels.
#define Sums float2
#include "lib/rows.cl"

// The whole group must call each of these functions.

typedef struct {
  float2 of_team;  // the largest number, and the column of the last NaN or -1
  uint at;         // the first chunk that has this work-item's largest
} Largest;

INLINE Largest find_largest(local float2* room, const Team team, global const Element* row) {
  Largest found = {(float2)(-INFINITY, -1), team.lane * WIDTH};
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

// The last NaN, or else the first of the largest.
typedef struct {
  float value;
  uint column;
} Winner;

INLINE Winner find_winner(local float2* room, const Team team, global const Element* row,
                          const bool needs_column) {
  const Largest largest = find_largest(room, team, row);
  const float2 found = largest.of_team;
  float first = 0;
  if (needs_column) {
    const int16 equal = load_chunk(row, team, largest.at, NAN) == found.x;
    const Chunk negated = equal ? -convert_float16(columns_at(team, largest.at)) : -INFINITY;
    first = -team_max(room, team, largest_of(negated)).x;
  }
  return (Winner){found.y < 0 ? found.x : NAN, team.first + (uint)(found.y < 0 ? first : found.y)};
}

INLINE Winner row_winner(local float2* room, const Rows rows, const Team team,
                         global const Element* input, global const float* surveys,
                         const bool needs_column) {
  if (!IN_STRETCHES) return find_winner(room, team, input + start_of(rows, team), needs_column);
  global const Winner* winners = (global const Winner*)surveys + first_survey(rows, team);
  float2 found = (float2)(-INFINITY, -1);
  FOR_STRETCHES(i, rows, team)
  found = fmax(found, (float2)(winners[i].value, isnan(winners[i].value) ? i : -1.0f));
  found = team_max(room, team, found);
  float negated = -INFINITY;
  FOR_STRETCHES(i, rows, team)
  negated = fmax(negated, winners[i].value == found.x ? -(float)i : -INFINITY);
  const float first = -team_max(room, team, negated).x;
  return winners[(uint)(found.y < 0 ? first : found.y)];
}

INLINE float sum_of_row(local float2* room, const Team team, global const Element* row) {
  LongSum sum = {0};
  FOR_CHUNKS(at, team) add_term(&sum, sum_of(load_chunk(row, team, at, 0)));
  return team_sum(room, team, value_of(sum)).x;
}

kernel GROUP_SIZE(THREADS) void largest(const Rows rows, int accumulate, IN(input), OUT(output),
                                        IN_AS(float, surveys)) {
  TEAM_ROOM(room);
  const Team team = team_of_item(rows);
  const Winner winner = row_winner(room, rows, team, START(input), START(surveys), false);
  if (leads(team)) put(START(output) + team.row, winner.value, accumulate);
}

kernel GROUP_SIZE(THREADS) void mean(const Rows rows, int accumulate, IN(input), OUT(output),
                                     IN_AS(float, surveys)) {
  TEAM_ROOM(room);
  const Team team = team_of_item(rows);
  const float total = IN_STRETCHES ? sum_of_surveys(room, rows, team, START(surveys)).x
                                   : sum_of_row(room, team, START(input) + start_of(rows, team));
  if (leads(team)) put(START(output) + team.row, total / rows.length, accumulate);
}

kernel GROUP_SIZE(THREADS) void largest_gradient(const Rows rows, int accumulate, IN(grad_output),
                                                 IN(input), OUT(grad_input),
                                                 IN_AS(float, surveys)) {
  TEAM_ROOM(room);
  const Team team = team_of_item(rows);
  const uint winner =
      row_winner(room, rows, team, START(input), START(surveys), true).column - team.first;
  const Chunk gradient = load(START(grad_output) + team.row);
  FOR_CHUNKS(at, team) {
    store_chunk(START(grad_input) + start_of(rows, team), team, at,
                columns_at(team, at) == winner ? gradient : 0, accumulate);
  }
}

kernel GROUP_SIZE(THREADS) void mean_gradient(const Rows rows, int accumulate, IN(grad_output),
                                              IN(input), OUT(grad_input), IN_AS(float, surveys)) {
  const Team team = team_of_item(rows);
  const Chunk gradient = load(START(grad_output) + team.row) / rows.length;
  FOR_CHUNKS(at, team)
  store_chunk(START(grad_input) + start_of(rows, team), team, at, gradient, accumulate);
}

#if IN_STRETCHES
kernel GROUP_SIZE(THREADS) void survey_winners(const Rows rows, IN(input), OUT_AS(float, surveys)) {
  TEAM_ROOM(room);
  const Team team = team_of_item(rows);
  const Winner winner = find_winner(room, team, START(input) + start_of(rows, team), true);
  if (leads(team)) ((global Winner*)START(surveys))[own_survey(rows, team)] = winner;
}

kernel GROUP_SIZE(THREADS) void survey_sums(const Rows rows, IN(input), OUT_AS(float, surveys)) {
  TEAM_ROOM(room);
  const Team team = team_of_item(rows);
  const float sum = sum_of_row(room, team, START(input) + start_of(rows, team));
  if (leads(team)) START(surveys)[own_survey(rows, team)] = sum;
}
#endif
