// Softmax with cross-entropy, on the short rows core.
#include "lib/long_sum.cl"
#include "norm/labels.cl"
#include "norm/normaliser_short.cl"

#define LABELS_ABREAST(name, tile, row)                       \
  int name##s[WIDTH];                                         \
  FOR_ABREAST(i) name##s[i] = LABEL_OF(row_at(tile, row, i)); \
  const Ints name = vector_of(name##s)

// The gradient, and each tile's share of the mean over `count` rows. Either may be null.
kernel GROUP_SIZE(THREADS) void gradient_and_losses(const Tiles tiles, LABELS, float grad_loss,
                                                    int accumulate, IN(logits), IN_AS(Wide, count),
                                                    IN_AS(Wide, loss_scale), OUT(grad_logits),
                                                    OUT_AS(Wide, losses)) {
  TILE_ROOM(x);
  local float room[THREADS];
  const Tile tile = tile_of_group(tiles);
  if (loss_scale_buffer) grad_loss *= load(START(loss_scale));
  const float count = load(START(count));
  const Real share = grad_loss / count;
  fetch_tile(x, tile, START(logits));
  LongSum sum = {0};
  FOR_OWN_ROWS(row, tile) {
    LABELS_ABREAST(label, tile, row);
    Real logit = NAN;
    FOR_COLUMNS(c, tile) logit = label == c ? CELL(x, tile, row, c) : logit;
    const Normaliser by = weigh(x, tile, row, tile.length, 1, false);
    const Real loss = label == labelling.ignore_index ? 0 : log(by.sum) + (by.largest - logit);
    add_term(&sum, sum_abreast(of_existing(tile, row, loss)));
    if (!grad_logits_buffer) continue;
    const Real inverse = 1 / by.sum, scale = label >= 0 && label < (int)tile.length ? share : NAN;
    FOR_COLUMNS(c, tile) {
      const Real error = CELL(x, tile, row, c) * inverse - (label == c ? (Real)1 : 0);
      CELL(x, tile, row, c) = label == labelling.ignore_index ? 0 : error * scale;
    }
  }
  put_tile(OPTIONAL(grad_logits), tile, x, accumulate);
  const float total = sum_over_lanes(room, value_of(sum), get_local_id(0), THREADS, 1);
  if (losses_buffer && get_local_id(0) == 0) store(START(losses) + get_group_id(0), total / count);
}
