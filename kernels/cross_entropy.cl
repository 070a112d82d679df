// Softmax with cross-entropy, on the rows core.
#include "common.cl"
#include "long_sum.cl"
#include "rows.cl"
#include "normaliser.cl"

// Each row's share of the mean.
kernel GROUP_SIZE(THREADS) void row_losses(const Rows rows, IN(logits), IN(labels), OUT(losses)) {
  TEAM_ROOM(room);
  const Team team = team_of_item(rows);
  global const float* logits = START(logits) + team.index * rows.length;
  const Normaliser by = normaliser_of(room, team, logits, 1);
  if (!leads(team)) return;
  const uint label = ((global const uint*)START(labels))[team.index];
  const float logit = label < rows.length ? logits[label] : NAN;
  START(losses)[team.index] = (log(by.sum) + (by.largest - logit)) / rows.rows;
}

kernel GROUP_SIZE(THREADS) void backward(const Rows rows, float grad_loss, int accumulate,
                                         IN(logits), IN(labels), OUT(grad_logits)) {
  TEAM_ROOM(room);
  const Team team = team_of_item(rows);
  global const float* logits = START(logits) + team.index * rows.length;
  const Normaliser by = normaliser_of(room, team, logits, 1);
  const uint label = ((global const uint*)START(labels))[team.index];
  const float scale = label < rows.length ? grad_loss / rows.rows : NAN;
  const float inverse = 1 / by.sum;
  FOR_CHUNKS(at, team) {
    const Chunk wanted = columns_at(team, at) == label ? (Chunk)1 : 0;
    store(START(grad_logits) + team.index * rows.length, team, at,
          (weights_of(by, logits, team, at) * inverse - wanted) * scale, accumulate);
  }
}
