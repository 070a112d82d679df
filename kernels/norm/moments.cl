// What normalisation needs to know of a row of inputs x, and of the gradients g that go with them.
// Deviations are taken from a first estimate of the mean, so a large mean costs no accuracy.
//   CENTRED  0 if the mean counts as 0, as in RMSNorm
#ifndef CENTRED
#define CENTRED 1
#endif
#define Sums float4
#include "lib/rows.cl"
#include "norm/moments.h"

// A chunk's share of the sums that give the moments, from its deviations d. Squares are scaled as
// they are taken, so that they overflow only if the variance does.
INLINE float4 sums_of(Chunk d, Chunk g, uint length) {
  return (float4)(sum_of(d), sum_of(d * (1.0f / length) * d), sum_of(g), sum_of(g * d));
}

INLINE Moments moments_from(float estimate, float4 sums, uint length) {
  if (!CENTRED) return (Moments){0, 0, sums.s1, 0, sums.s3};
  const float correction = sums.s0 / length;
  const float variance = sums.s1 - correction * correction;
  return (Moments){estimate, correction, variance < 0 ? 0 : variance, sums.s2,
                   sums.s3 - correction * sums.s2};
}

// The estimate is made from the differences to the row's first element, so it is exact for a row
// that is constant, however large.
INLINE float first_of(global const Element* inputs, const Team team) {
  return team.length > 0 ? load(inputs) : 0;
}

// The whole group must call it.
INLINE float estimate_mean(local float4* room, const Team team, global const Element* inputs) {
  if (!CENTRED) return 0;
  const float first = first_of(inputs, team);
  LongSum sum = {0};
  FOR_CHUNKS(at, team) add_term(&sum, sum_of(load_chunk(inputs, team, at, first) - first));
  return first + team_sum(room, team, value_of(sum)).s0 / team.length;
}
