// What the kernels of layer normalisation share.
//   SAVED  whether the gradients are given each row's statistics
#include "norm/moments.cl"

INLINE float scale_of(const Moments row, float epsilon) { return 1 / sqrt(row.variance + epsilon); }

// Both may be null.
INLINE void save_statistics(const Team team, const Moments row, float scale, global Wide* mean,
                            global Wide* inverse_std) {
  if (!mean || !leads(team)) return;
  store(mean + team.index, row.estimate + row.correction);
  store(inverse_std + team.index, scale);
}

// In the gradients, `rows` counts the teams, which take the batch's rows in turn. `partial_sums`
// gets each team's sums for the weights' gradient, and then each one's for the bias's.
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

// For a vector of any width.
#define INPUT_GRADIENT(row, rows, scale, normal, g)  \
  ((scale) * ((g) - (row).gradient / (rows).length - \
              (normal) * ((row).covariance / (rows).length * (scale))))
