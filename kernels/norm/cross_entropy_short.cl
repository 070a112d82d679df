// Softmax with cross-entropy, on the short rows core.
#include "lib/long_sum.cl"
#include "norm/labels.cl"
#include "norm/normaliser_short.cl"

// The gradient, and each group's share of the mean over `count` rows. Any of the three may be null.
// Without the count, `losses` gets each group's sum, and then each one's count.
kernel GROUP_SIZE(THREADS) void gradient_and_losses(const Tiles tiles, LABELS, float grad_loss,
                                                    int accumulate, IN(logits), IN_AS(Wide, count),
                                                    IN_AS(Wide, loss_scale), OUT(grad_logits),
                                                    OUT_AS(Wide, losses)) {
  TILE_ROOM(x);
  local int labels[TILE / LENGTH_OR_1];
  local float room[2][THREADS];
  if (loss_scale_buffer) grad_loss *= load(START(loss_scale));
  const float count = count_buffer ? load(START(count)) : 1;
  const Real share = grad_loss / count;
  LongSum sum = {0};
  Real counted = 0;
  FOR_TILES(index, tiles) {
    const Tile tile = tile_at(tiles, index);
    // All at once, so that no row waits for its own.
    for (uint first = 0; first < ROWS_PER_TILE(tiles); first += THREADS)
      labels[first + get_local_id(0)] = LABEL_OF(row_at(tile, first + get_local_id(0), 0));
    fetch_tile(x, tile, START(logits));
    FOR_OWN_ROWS(row, tile) {
      const Ints label = vector_of(labels + row);
      Real logit = NAN;
      FOR_COLUMNS(c, tile) logit = label == c ? CELL(x, tile, row, c) : logit;
      const Normaliser by = weigh(x, tile, row, tile.length, 1, false);
      const Real loss = label == labelling.ignore_index ? 0 : log(by.sum) + (by.largest - logit);
      add_term(&sum, sum_abreast(of_existing(tile, row, loss)));
      counted += of_existing(tile, row, label == labelling.ignore_index ? 0 : (Real)1);
      if (!grad_logits_buffer) continue;
      const Real inverse = 1 / by.sum, scale = label >= 0 && label < (int)tile.length ? share : NAN;
      FOR_COLUMNS(c, tile) {
        const Real error = CELL(x, tile, row, c) * inverse - (label == c ? (Real)1 : 0);
        CELL(x, tile, row, c) = label == labelling.ignore_index ? 0 : error * scale;
      }
    }
    put_tile(OPTIONAL(grad_logits), tile, x, accumulate);
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  const float total = sum_over_lanes(room[0], value_of(sum), get_local_id(0), THREADS, 1);
  const float rows = sum_over_lanes(room[1], sum_abreast(counted), get_local_id(0), THREADS, 1);
  if (losses_buffer && get_local_id(0) == 0) {
    store(START(losses) + get_group_id(0), total / count);
    if (!count_buffer) store(START(losses) + get_num_groups(0) + get_group_id(0), rows);
  }
}
