// Softmax with cross-entropy, on the held core.
#include "lib/exp.cl"
#include "lib/held.cl"
#include "norm/labels.cl"

// The gradient, and each row's share of the mean over `count` rows. Any of the three may be null.
kernel GROUP_SIZE(THREADS) void gradient_and_losses(const Rows rows, LABELS, float grad_loss,
                                                    int accumulate, IN(logits), IN_AS(Wide, count),
                                                    IN_AS(Wide, loss_scale), OUT(grad_logits),
                                                    OUT_AS(Wide, losses)) {
  TEAM_ROOM(room);
  const Team team = team_of_item(rows);
  global const Element* logits = START(logits) + team.index * rows.length;
  const Held held = fetch_row(logits, team);
  const int label = LABEL_OF(team.index);
  const bool is_ignored = label == labelling.ignore_index;
  if (loss_scale_buffer) grad_loss *= load(START(loss_scale));
  const float share = count_buffer ? 1 / load(START(count)) : 1;

  Real x[PIECES];
  unpack_row(x, held);
  float largest = -INFINITY, sum = 0;
  FOR_PIECES(i) {
    x[i] = has_piece(team, i) ? x[i] : -INFINITY;
    largest = fmax(largest, largest_of_piece(x[i]));
  }
  largest = team_max(room, team, largest);
  // The gradient may replace the logits, so the label's is read by the lane that writes it.
  const uint column = is_class(labelling, label) ? label : 0;
  const bool has_label = team.length > 0 && team.lane == column / WIDTH % team.lanes;
  const float logit = has_label && is_class(labelling, label) ? load(logits + column) : NAN;
  FOR_PIECES(i) {
    x[i] = EXP_ON_A_GPU(x[i] - largest);
    sum += sum_of_piece(x[i]);
  }
  sum = team_sum(room, team, sum);
  if (losses_buffer && has_label)
    store(START(losses) + team.index, (is_ignored ? 0 : log(sum) + (largest - logit)) * share);
  if (!grad_logits_buffer) return;

  const float inverse = 1 / sum, scale = is_class(labelling, label) ? grad_loss * share : NAN;
  FOR_PIECES(i) {
    const Real error = x[i] * inverse - (columns_of(team, i) == label ? (Real)1 : 0);
    x[i] = is_ignored ? 0 : error * scale;
  }
  put_row(START(grad_logits) + team.index * rows.length, team, x, accumulate);
}
