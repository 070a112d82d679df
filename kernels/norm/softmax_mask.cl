// Which of a row's logits softmax sees.
#include "lib/team.cl"
#include "lib/tensor.cl"

// `period` is the count of rows under one causal mask, or 0. The last vector of what is seen may
// reach past its length, so every use must mask it.
INLINE Team unmasked(Team team, uint period, global const Integer* lengths) {
  if (period > 0) team.length = min(team.length, sub_sat(team.row % period + 1, team.first));
  if (lengths) {
    const uint length = max(load_integer(lengths + team.row), 0);
    team.length = min(team.length, sub_sat(length, team.first));
  }
  return team;
}
