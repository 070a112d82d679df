// Softmax with cross-entropy, on the short rows core.
#include "lib/long_sum.cl"
#include "norm/normaliser_short.cl"

// Each tile's share of the mean over `count` rows.
kernel GROUP_SIZE(THREADS) void tile_losses(const Tiles tiles, int ignore_index, IN(logits),
                                            IN_AS(Integer, labels), IN_AS(Wide, count),
                                            OUT_AS(Wide, losses)) {
  TILE_ROOM(x);
  local float room[THREADS];
  const Tile tile = tile_of_group(tiles);
  fetch_tile(x, tile, START(logits));
  LongSum sum = {0};
  FOR_OWN_ROWS(row, tile) {
    const Ints label = load_integers(START(labels), tile, row);
    Real logit = NAN;
    FOR_COLUMNS(c, tile) logit = label == c ? CELL(x, tile, row, c) : logit;
    const Normaliser by = weigh(x, tile, row, tile.length, 1, false);
    const Real loss = label == ignore_index ? 0 : log(by.sum) + (by.largest - logit);
    add_term(&sum, sum_abreast(of_existing(tile, row, loss)));
  }
  const float total = sum_over_lanes(room, value_of(sum), get_local_id(0), THREADS, 1);
  if (get_local_id(0) == 0) store(START(losses) + get_group_id(0), total / load(START(count)));
}

kernel GROUP_SIZE(THREADS) void backward(const Tiles tiles, int ignore_index, float grad_loss,
                                         int accumulate, IN(logits), IN_AS(Integer, labels),
                                         IN_AS(Wide, count), IN_AS(Wide, loss_scale),
                                         OUT(grad_logits)) {
  TILE_ROOM(x);
  const Tile tile = tile_of_group(tiles);
  if (loss_scale_buffer) grad_loss *= load(START(loss_scale));
  const Real share = grad_loss / load(START(count));
  fetch_tile(x, tile, START(logits));
  FOR_OWN_ROWS(row, tile) {
    const Ints label = load_integers(START(labels), tile, row);
    const Real inverse = 1 / weigh(x, tile, row, tile.length, 1, false).sum;
    const Real scale = label >= 0 && label < (int)tile.length ? share : NAN;
    FOR_COLUMNS(c, tile) {
      const Real error = CELL(x, tile, row, c) * inverse - (label == c ? (Real)1 : 0);
      CELL(x, tile, row, c) = label == ignore_index ? 0 : error * scale;
    }
  }
  put_tile(START(grad_logits), tile, x, accumulate);
}
