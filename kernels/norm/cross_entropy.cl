// Softmax with cross-entropy, on the rows core. `count` is the sum of all rows' weights.
//   PER_PIXEL  whether a sample has several rows, which interleave
//   SMOOTHS    whether labels are smoothed
#include "lib/view.cl"
#include "norm/labels.cl"
#include "norm/normaliser.cl"

INLINE Team team_of_logits(const Rows rows, const Labelling labelling) {
  Team team = team_of_item(rows);
  team.step = PER_PIXEL ? labelling.pixels.value : 1;
  team.has_vectors &= !PER_PIXEL;
  return team;
}

INLINE uint first_logit(const Rows rows, const Labelling labelling, const Team team) {
  uint sample = team.row;
  const uint pixel = PER_PIXEL ? next_digit(&sample, labelling.pixels) : 0;
  return (sample * rows.length + team.first) * team.step + pixel;
}

// Each row's weighted loss, where there is no smoothing.
kernel GROUP_SIZE(THREADS) void row_losses(const Rows rows, LABELS, IN(logits),
                                           OUT_AS(Wide, losses), IN_AS(float, surveys)) {
  TEAM_ROOM(room);
  const Team team = team_of_logits(rows, labelling);
  global const Element* logits = START(logits) + first_logit(rows, labelling, team);
  const Normaliser by =
      row_normaliser(room, rows, team, logits, (global const float2*)START(surveys), 1, false);
  if (!leads(team)) return;
  const int label = LABEL_OF(team.index);
  const float logit = is_class(labelling, label) ? load(logits + label * team.step) : NAN;
  const float loss = label == labelling.ignore_index ? 0 : log(by.sum) + (by.largest - logit);
  store(START(losses) + team.index, WEIGHT_OF(label) * loss);
}

// The gradient, and each team's share of the mean. Either may be null.
kernel GROUP_SIZE(THREADS) void gradient_and_losses(const Rows rows, LABELS, float grad_loss,
                                                    int accumulate, IN(logits), IN_AS(Wide, count),
                                                    IN_AS(Wide, sum_of_class_weights),
                                                    IN_AS(Wide, loss_scale), OUT(grad_logits),
                                                    OUT_AS(Wide, losses), IN_AS(float, surveys)) {
  TEAM_ROOM(room);
  const Team team = team_of_logits(rows, labelling);
  const uint first = first_logit(rows, labelling, team);
  global const Element* logits = START(logits) + first;
  const Normaliser by =
      row_normaliser(room, rows, team, logits, (global const float2*)START(surveys), 1, false);
  const int label = LABEL_OF(team.row);
  const bool is_ignored = label == labelling.ignore_index;
  if (loss_scale_buffer) grad_loss *= load(START(loss_scale));
  const float share = is_class(labelling, label) ? 1 / load(START(count)) : NAN;
  // What the target gives to the label, to any class of weight 1, and to all together.
  const float own = (1 - labelling.smoothing) * WEIGHT_OF(label),
              each = labelling.smoothing / rows.length;
  const float all =
      own + each * (sum_of_class_weights_buffer ? load(START(sum_of_class_weights)) : rows.length);
  const float inverse = all / by.sum, log_of_sum = log(by.sum);
  LongSum loss = {0};
  FOR_CHUNKS(at, team) {
    Chunk wanted = columns_at(team, at) == label - team.first ? (Chunk)own : 0;
    if (SMOOTHS) {
      wanted += each * (class_weights_buffer ? load_chunk(START(class_weights) + team.first,
                                                          team_of_item(rows), at, 0)
                                             : within(team, at, 1, 0));
    }
    const bool may_hold_label = label - team.first - at < 16 * team.lanes;
    if (losses_buffer && (SMOOTHS || may_hold_label)) {
      const Chunk surprise = log_of_sum + (by.largest - load_chunk(logits, team, at, 0));
      add_term(&loss, sum_of(wanted != 0 ? wanted * surprise : 0));
    }
    if (!grad_logits_buffer) continue;
    const Chunk gradient =
        (weights_of(by, logits, team, at) * inverse - wanted) * (grad_loss * share);
    store_chunk(START(grad_logits) + first, team, at, is_ignored ? (Chunk)0 : gradient, accumulate);
  }
  const float total = team_sum(room, team, value_of(loss));
  if (losses_buffer && leads(team))
    store(START(losses) + team.index, is_ignored ? 0 / load(START(count)) : total * share);
}

#if IN_STRETCHES
kernel GROUP_SIZE(THREADS) void survey(const Rows rows, const Labelling labelling, IN(logits),
                                       OUT_AS(float, surveys)) {
  TEAM_ROOM(room);
  const Team team = team_of_logits(rows, labelling);
  survey_logits(room, rows, team, team, START(logits) + first_logit(rows, labelling, team), 1,
                (global float2*)START(surveys));
}
#endif
