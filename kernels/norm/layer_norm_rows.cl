// What the kernels of layer normalisation share.
//   SAVED  whether the gradients are given each row's statistics
#include "norm/moments.cl"

INLINE float scale_of(const Moments row, float epsilon) { return 1 / sqrt(row.variance + epsilon); }

// A chunk of the weights or of the bias, which may be null.
INLINE Chunk load_or(float absent, global const Wide* parameters, const Team team, uint at) {
  return parameters ? load_chunk(parameters, team, at, 0) : (Chunk)absent;
}

// In the gradients, `rows` counts the teams, which take the batch's rows in turn. Each leaves in
// `partial_sums` its sums for the weights' gradient, and then for the bias's.
typedef struct {
  Team team;  // of no length past the end of the batch
  uint row, start;
} Turn;

INLINE Turn turn_at(const Rows rows, uint round, int batch) {
  const Team team = team_of_item(rows);
  const bool exists = round < batch && team.index < batch - round;
  return (Turn){shortened(team, exists ? rows.length : 0), exists ? round + team.index : 0,
                exists ? (round + team.index) * rows.length : 0};
}

// A saved mean is taken as it is.
INLINE Moments moments_about(float mean, float4 sums, uint length) {
  return SAVED ? (Moments){mean, 0, 0, sums.s2, sums.s3} : moments_from(mean, sums, length);
}

INLINE Chunk input_gradient(const Moments row, const Rows rows, float scale, Chunk normal,
                            Chunk g) {
  return scale * (g - row.gradient / rows.length - normal * (row.covariance / rows.length * scale));
}
