// What normalisation needs to know of a row of inputs x, and of the gradients g that go with them.
// Deviations are taken from a first estimate of the mean, so a large mean costs no accuracy.

// The mean is estimate + correction, which one float cannot hold.
typedef struct {
  float estimate, correction;
  float squares;     // sum of (x - mean)^2
  float gradient;    // sum of g
  float covariance;  // sum of g * (x - mean)
} Moments;

INLINE Chunk weighted(global const float* gradients, global const float* weights, const Team team,
                      uint at) {
  const Chunk g = load(gradients, team, at, 0);
  return weights ? g * load(weights, team, at, 0) : g;
}

// g is gradients * weights. Either may be null. The whole group must call it.
INLINE Moments moments_of(local float4* room, const Team team, global const float* inputs,
                          global const float* gradients, global const float* weights) {
  const float share = 1.0f / max(team.length, 1u);
  LongSum sum = {0};
  FOR_CHUNKS(at, team) {
    add_term(&sum, (float4)(sum_of(load(inputs, team, at, 0)),
                            gradients ? sum_of(weighted(gradients, weights, team, at)) : 0, 0, 0));
  }
  const float4 first = team_sum(room, team, value_of(sum));
  const float estimate = first.s0 * share;

  sum = (LongSum){0};
  FOR_CHUNKS(at, team) {
    const Chunk d = load(inputs, team, at, estimate) - estimate;
    add_term(&sum, (float4)(sum_of(d), sum_of(d * d),
                            gradients ? sum_of(weighted(gradients, weights, team, at) * d) : 0, 0));
  }
  const float4 second = team_sum(room, team, value_of(sum));
  const float correction = second.s0 * share;
  const float squares = second.s1 - correction * second.s0;
  return (Moments){estimate, correction, squares < 0 ? 0 : squares, first.s1,
                   second.s2 - correction * first.s1};
}
