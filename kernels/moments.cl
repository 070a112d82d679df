// What normalisation needs to know of a row of inputs x, and of the gradients g that go with them.
// Deviations are taken from a first estimate of the mean, so a large mean costs no accuracy.

// The mean is estimate + correction, which one float cannot hold.
typedef struct {
  float estimate, correction;
  float squares;     // sum of (x - mean)^2
  float gradient;    // sum of g
  float covariance;  // sum of g * (x - mean)
} Moments;

// A chunk's share of the sums that give the moments, from its deviations d.
INLINE float4 sums_of(Chunk d, Chunk g) {
  return (float4)(sum_of(d), sum_of(d * d), sum_of(g), sum_of(g * d));
}

INLINE Moments moments_from(float estimate, float4 sums, uint length) {
  const float correction = sums.s0 / length;
  const float squares = sums.s1 - correction * sums.s0;
  return (Moments){estimate, correction, squares < 0 ? 0 : squares, sums.s2,
                   sums.s3 - correction * sums.s2};
}

// g is gradients * weights. Either may be null. The whole group must call it.
INLINE Moments moments_of(local float4* room, const Team team, global const float* inputs,
                          global const float* gradients, global const float* weights) {
  LongSum sum = {0};
  FOR_CHUNKS(at, team) add_term(&sum, sum_of(load(inputs, team, at, 0)));
  const float estimate = team_sum(room, team, value_of(sum)).s0 / team.length;

  sum = (LongSum){0};
  FOR_CHUNKS(at, team) {
    Chunk g = gradients ? load(gradients, team, at, 0) : 0;
    if (weights) g *= load(weights, team, at, 0);
    add_term(&sum, sums_of(load(inputs, team, at, estimate) - estimate, g));
  }
  return moments_from(estimate, team_sum(room, team, value_of(sum)), team.length);
}
