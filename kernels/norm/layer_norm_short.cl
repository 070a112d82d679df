// Layer normalisation on the short rows core.
//   SAVED  whether the gradients are given each row's statistics
//   CENTRED  0 if the mean counts as 0, as in RMSNorm
#include "lib/short_rows.cl"

INLINE float parameter(global const Wide* parameters, int column, float absent) {
  return parameters ? load(parameters + column) : absent;
}

typedef struct {
  Real mean, scale;
} Statistics;

// Leaves the rows' deviations in their place. They are taken in two steps, so that a large mean
// costs no accuracy.
INLINE Statistics centre(local float* x, const Tile tile, uint row, float epsilon) {
  const float each = 1.0f / tile.length;
  const Real first = CENTRED ? CELL(x, tile, row, 0) : 0;
  Real excess = 0, variance = 0;
  if (CENTRED) FOR_COLUMNS(c, tile) excess += CELL(x, tile, row, c) - first;
  excess *= each;
  FOR_COLUMNS(c, tile) {
    const Real d = CELL(x, tile, row, c) = CELL(x, tile, row, c) - first - excess;
    variance += d * each * d;
  }
  return (Statistics){first + excess, 1 / sqrt(variance + epsilon)};
}

kernel GROUP_SIZE(THREADS) void forward(const Tiles tiles, float epsilon, int accumulate, IN(input),
                                        IN_AS(Wide, weights), IN_AS(Wide, bias),
                                        OUT_AS(Wide, saved_mean), OUT_AS(Wide, saved_inverse_std),
                                        OUT(output)) {
  TILE_ROOM(x);
  const Tile tile = tile_of_group(tiles);
  fetch_tile(x, tile, START(input));
  FOR_OWN_ROWS(row, tile) {
    const Statistics found = centre(x, tile, row, epsilon);
    if (saved_mean_buffer) {
      store_reals(START(saved_mean), tile, row, found.mean);
      store_reals(START(saved_inverse_std), tile, row, found.scale);
    }
    FOR_COLUMNS(c, tile) {
      CELL(x, tile, row, c) =
          CELL(x, tile, row, c) * found.scale * parameter(OPTIONAL(weights), c, 1) +
          parameter(OPTIONAL(bias), c, 0);
    }
  }
  put_tile(START(output), tile, x, accumulate);
}

// Each column is shared out among `lanes` work-items, which leave their sums as rows of their own.
// The whole group must call it.
INLINE void sum_columns(global Wide* sums, int lanes, const Tile tile, local const float* room,
                        bool continues) {
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint at = get_local_id(0); sums && at < lanes * tile.length; at += THREADS) {
    uint lane = at;
    const uint column = next_digit(&lane, tile.by_length);
    Real sum = 0;
    for (uint row = lane * WIDTH; row < tile.rows; row += lanes * WIDTH)
      sum += of_existing(tile, row, CELL(room, tile, row, column));
    put(sums + get_group_id(0) * lanes * tile.length + at, sum_abreast(sum), continues);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
}

kernel GROUP_SIZE(THREADS) void backward(const Tiles tiles, int lanes, float epsilon,
                                         int accumulate, IN(grad_output), IN(input),
                                         IN_AS(Wide, weights), IN_AS(Wide, saved_mean),
                                         IN_AS(Wide, saved_inverse_std), OUT(grad_input),
                                         OUT_AS(Wide, weight_sums), OUT_AS(Wide, bias_sums)) {
  TILE_ROOM(x);
  TILE_ROOM(g);
  FOR_TILES(index, tiles) {
    const Tile tile = tile_at(tiles, index);
    fetch_tile(x, tile, START(input));
    fetch_tile(g, tile, START(grad_output));
    sum_columns(OPTIONAL(bias_sums), lanes, tile, g, index != get_group_id(0));
    FOR_OWN_ROWS(row, tile) {
      const Real mean = SAVED ? load_reals(START(saved_mean), tile, row) : 0;
      const Real scale = SAVED ? load_reals(START(saved_inverse_std), tile, row)
                               : centre(x, tile, row, epsilon).scale;
      Real gradient = 0, covariance = 0;
      FOR_COLUMNS(c, tile) {
        const Real normal = CELL(x, tile, row, c) = (CELL(x, tile, row, c) - mean) * scale;
        const Real weighted = CELL(g, tile, row, c) * parameter(OPTIONAL(weights), c, 1);
        if (CENTRED) gradient += weighted;
        covariance += weighted * normal;
      }
      const float each = 1.0f / tile.length;
      FOR_COLUMNS(c, tile) {
        const Real normal = CELL(x, tile, row, c), given = CELL(g, tile, row, c);
        CELL(x, tile, row, c) = scale * (given * parameter(OPTIONAL(weights), c, 1) -
                                         gradient * each - normal * (covariance * each));
        CELL(g, tile, row, c) = given * normal;
      }
    }
    sum_columns(OPTIONAL(weight_sums), lanes, tile, g, index != get_group_id(0));
    put_tile(OPTIONAL(grad_input), tile, x, accumulate);
    barrier(CLK_LOCAL_MEM_FENCE);
  }
}
