// Softmax and its gradient, on the short rows core.
#include "norm/normaliser_short.cl"
#include "norm/softmax_gradient.cl"

kernel GROUP_SIZE(THREADS) void softmax(const Tiles tiles, float scale, int period, int accumulate,
                                        IN(input), IN_AS(Integer, lengths), OUT(output)) {
  TILE_ROOM(x);
  const Tile tile = tile_of_group(tiles);
  fetch_tile(x, tile, START(input));
  FOR_OWN_ROWS(row, tile) {
    Ints seen = tile.length;
    if (period > 0) seen = min(seen, rows_at(tile, row) % period + 1);
    if (lengths_buffer) seen = min(seen, load_integers(START(lengths), tile, row));
    const Real sum = weigh(x, tile, row, seen, scale, period > 0 || lengths_buffer).sum;
    const Real inverse = sum == 0 ? 0 : 1 / sum, log_of_sum = log(sum);
    FOR_COLUMNS(c, tile) {
      const Real weight = CELL(x, tile, row, c);
      CELL(x, tile, row, c) = LOG ? weight - log_of_sum : weight * (c < seen ? inverse : 0);
    }
  }
  put_tile(START(output), tile, x, accumulate);
}

kernel GROUP_SIZE(THREADS) void softmax_gradient(const Tiles tiles, float scale, int accumulate,
                                                 IN(grad_output), OUT(grad_input), IN(output)) {
  TILE_ROOM(g);
  TILE_ROOM(y);
  const Tile tile = tile_of_group(tiles);
  fetch_tile(g, tile, START(grad_output));
  fetch_tile(y, tile, START(output));
  FOR_OWN_ROWS(row, tile) {
    Real mean = 0;
    FOR_COLUMNS(c, tile) mean += TERM_OF(CELL(g, tile, row, c), CELL(y, tile, row, c));
    FOR_COLUMNS(c, tile)
    CELL(g, tile, row, c) = scale * SLOPE_OF(CELL(g, tile, row, c), CELL(y, tile, row, c), mean);
  }
  put_tile(START(grad_input), tile, g, accumulate);
}
