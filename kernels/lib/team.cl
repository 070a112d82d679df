// A team of work-items, a power of two of them, that shares a row.
//   WIDTH    floats that a work-item moves at once
//   THREADS  work-items in a group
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
  uint length;       // of the row; 0 for a team that has none, but must still keep the barriers
  uint step;         // between the row's elements
  bool has_vectors;  // whether the row is adjacent elements, and ends with a whole vector
} Team;

INLINE Team team_of_item(const Rows rows) {
#ifdef LANE_BITS
  const uint bits = LANE_BITS;
#else
  const uint bits = THREADS == 1 ? 0 : rows.lane_bits;
#endif
  const size_t index = get_global_id(0) >> bits;
  const bool exists = index < rows.rows;
  return (Team){exists ? index : 0,
                get_local_id(0) & ((1 << bits) - 1),
                1 << bits,
                exists ? rows.length : 0,
                1,
                rows.length % VECTOR == 0};
}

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
