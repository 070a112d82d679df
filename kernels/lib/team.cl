// A team of work-items, a power of two of them, that shares a row.
//   WIDTH    floats that a work-item moves at once
//   THREADS  work-items in a group
//   IN_STRETCHES  whether a team has only a stretch of its row. A first kernel then surveys each
//                 stretch, and the next one merges the row's surveys
//   LANE_BITS  of the size of a team, if that is compiled in
// The type Sums, a float or a vector, is what a team adds up at once.
#include "lib/long_sum.cl"
#include "lib/rows.h"

// What a GPU moves as a vector.
#if WIDTH == 8
#define VECTOR 8
#else
#define VECTOR 4
#endif

typedef struct {
  uint index, lane, lanes;
  uint length;  // of the row or its stretch; 0 for a team that has none, but must still keep the
                // barriers
  uint step;    // between the row's elements
  bool has_vectors;  // whether the row is adjacent elements, and ends with a whole vector
  uint extent;       // the length before any mask
  uint row, first;   // the second is the column at which its stretch begins
} Team;

INLINE Team team_of_item(const Rows rows) {
#ifdef LANE_BITS
  const uint bits = LANE_BITS;
#else
  const uint bits = THREADS == 1 ? 0 : rows.lane_bits;
#endif
  const size_t index = get_global_id(0) >> bits;
  const bool exists = index < rows.teams;
  Team team = {
      exists ? index : 0,       get_local_id(0) & ((1 << bits) - 1), 1 << bits, rows.length, 1,
      rows.length % VECTOR == 0};
  team.row = team.index;
  if (IN_STRETCHES) {
    // Neighbours take the same columns, so that they share any weights.
    const uint place = rows.from_the_end ? rows.teams - 1 - team.index : team.index;
    team.row = place % rows.rows;
    team.first = place / rows.rows * rows.stretch_length;
    team.length = min(rows.length - team.first, (uint)rows.stretch_length);
  }
  team.extent = team.length = exists ? team.length : 0;
  return team;
}

// The team's first element in a tensor of such rows.
INLINE uint start_of(const Rows rows, const Team team) {
  return team.row * rows.length + team.first;
}

// Surveys lie in scratch row by row.
INLINE uint first_survey(const Rows rows, const Team team) { return team.row * rows.stretches; }
INLINE uint own_survey(const Rows rows, const Team team) {
  return first_survey(rows, team) + team.first / rows.stretch_length;
}
#define FOR_STRETCHES(i, rows, team) \
  for (uint i = (team).lane; i < (rows).stretches; i += (team).lanes)

INLINE bool leads(const Team team) { return team.length > 0 && team.lane == 0; }

#define TEAM_ROOM(name) local Sums name[2 * THREADS]

INLINE Sums joined(Sums a, Sums b, const bool largest) { return largest ? fmax(a, b) : a + b; }

// The sum or the largest of the team's values, for all of its members. Only the first `floats` of a
// vector count. The whole group must call it.
INLINE Sums across_team(local Sums* room, const Team team, Sums value, const int floats,
                        const bool largest) {
  if (THREADS == 1) return value;
  local Sums* lanes = room + get_local_id(0) - team.lane;
#if defined(NVIDIA_AMPERE) && THREADS >= 32
#pragma unroll
  for (int reach = 1; reach < 32; reach *= 2) {
    if (reach >= team.lanes) return value;
    Sums other = value;
#pragma unroll
    for (int i = 0; i < floats; ++i)
      __asm__ volatile("shfl.sync.bfly.b32 %0, %0, %1, 31, -1;"
                       : "+f"(((float*)&other)[i])
                       : "r"(reach));
    value = joined(value, other, largest);
  }
  if (team.lanes == 32) return value;
  barrier(CLK_LOCAL_MEM_FENCE);
  const uint parts = team.lanes / 32;
  if (team.lane % 32 == 0) lanes[THREADS + team.lane / 32] = value;
#else
  lanes[team.lane] = value;
  barrier(CLK_LOCAL_MEM_FENCE);
  // Eight lanes gather the rest.
  const uint parts = min(team.lanes, 8u);
  if (team.lane < 8) {
    for (uint i = team.lane + 8; i < team.lanes; i += 8) value = joined(value, lanes[i], largest);
    lanes[THREADS + team.lane] = value;
  }
#endif
  barrier(CLK_LOCAL_MEM_FENCE);
  value = lanes[THREADS];
  for (uint i = 1; i < parts; ++i) value = joined(value, lanes[THREADS + i], largest);
  return value;
}

INLINE Sums team_sum(local Sums* room, const Team team, Sums value) {
  return across_team(room, team, value, sizeof value / sizeof(float), false);
}
INLINE Sums team_max(local Sums* room, const Team team, Sums value) {
  return across_team(room, team, value, sizeof value / sizeof(float), true);
}

// Of a row whose stretches have left a float each.
INLINE Sums sum_of_surveys(local Sums* room, const Rows rows, const Team team,
                           global const float* surveys) {
  LongSum sum = {0};
  FOR_STRETCHES(i, rows, team) add_term(&sum, surveys[first_survey(rows, team) + i]);
  return team_sum(room, team, value_of(sum));
}
