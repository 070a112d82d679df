// Softmax with cross-entropy, on the rows core.
#include "norm/normaliser.cl"

// How many labels are not ignored, in each stretch of the batch.
kernel GROUP_SIZE(THREADS) void count_labels(const Rows stretches, int batch, int ignore_index,
                                             IN_AS(Integer, labels), OUT_AS(Wide, counts)) {
  TEAM_ROOM(room);
  const Team whole = team_of_item(stretches);
  const uint first = whole.index * stretches.length;
  const Team team = shortened(whole, batch - first);
  int count = 0;
  for (uint i = team.lane; i < team.length; i += team.lanes)
    count += load_integer(&START(labels)[first + i]) != ignore_index;
  const float total = team_sum(room, team, count);
  if (leads(team)) store(START(counts) + team.index, total);
}

// Each row's share of the mean over `count` rows.
kernel GROUP_SIZE(THREADS) void row_losses(const Rows rows, int ignore_index, IN(logits),
                                           IN_AS(Integer, labels), IN_AS(Wide, count),
                                           OUT_AS(Wide, losses), IN_AS(float, surveys)) {
  TEAM_ROOM(room);
  const Team team = team_of_item(rows);
  global const Element* logits = START(logits) + start_of(rows, team);
  const Normaliser by =
      row_normaliser(room, rows, team, logits, (global const float2*)START(surveys), 1, false);
  if (!leads(team)) return;
  const int label = load_integer(&START(labels)[team.index]);
  const float logit = (uint)label < rows.length ? load(logits + label) : NAN;
  const float loss = label == ignore_index ? 0 : log(by.sum) + (by.largest - logit);
  store(START(losses) + team.index, loss / load(START(count)));
}

kernel GROUP_SIZE(THREADS) void backward(const Rows rows, int ignore_index, float grad_loss,
                                         int accumulate, IN(logits), IN_AS(Integer, labels),
                                         IN_AS(Wide, count), IN_AS(Wide, loss_scale),
                                         OUT(grad_logits), IN_AS(float, surveys)) {
  TEAM_ROOM(room);
  const Team team = team_of_item(rows);
  global const Element* logits = START(logits) + start_of(rows, team);
  const Normaliser by =
      row_normaliser(room, rows, team, logits, (global const float2*)START(surveys), 1, false);
  const int label = load_integer(&START(labels)[team.row]);
  if (loss_scale_buffer) grad_loss *= load(START(loss_scale));
  const float scale = (uint)label < rows.length ? grad_loss / load(START(count)) : NAN;
  const float inverse = 1 / by.sum;
  FOR_CHUNKS(at, team) {
    const Chunk wanted = columns_at(team, at) == label - team.first ? (Chunk)1 : 0;
    const Chunk gradient = (weights_of(by, logits, team, at) * inverse - wanted) * scale;
    store_chunk(START(grad_logits) + start_of(rows, team), team, at,
                label == ignore_index ? (Chunk)0 : gradient, accumulate);
  }
}

#if IN_STRETCHES
kernel GROUP_SIZE(THREADS) void survey(const Rows rows, IN(logits), OUT_AS(float, surveys)) {
  TEAM_ROOM(room);
  const Team team = team_of_item(rows);
  survey_logits(room, rows, team, team, START(logits) + start_of(rows, team), 1,
                (global float2*)START(surveys));
}
#endif
