// What softmax and cross-entropy share on the short rows core.
//   LOG  whether it leaves the weights' logarithms
#ifndef LOG
#define LOG 0
#endif
#include "lib/exp.cl"
#include "lib/short_rows.cl"

typedef struct {
  Real largest, sum;
} Normaliser;

// Replaces the first `seen` logits of the rows by exp((sign * x - largest) * |scale|), and the rest
// by 0. Subtracting before scaling keeps the differences between large logits exact.
INLINE Normaliser weigh(local float* x, const Tile tile, uint row, Ints seen, float scale,
                        bool may_be_masked) {
  const float sign = scale < 0 ? -1 : 1;
  Normaliser by = {(Real)-INFINITY, (Real)0};
  FOR_COLUMNS(c, tile) {
    const Real logit = sign * CELL(x, tile, row, c);
    by.largest = c < seen && logit > by.largest ? logit : by.largest;
  }
  if (may_be_masked) by.largest = by.largest == -INFINITY ? 0 : by.largest;
  FOR_COLUMNS(c, tile) {
    const Real logit = (sign * CELL(x, tile, row, c) - by.largest) * fabs(scale);
    const Real weight = c < seen ? PASTE(exp_of_negative, WIDTH)(logit) : 0;
    by.sum += weight;
    CELL(x, tile, row, c) = LOG ? logit : weight;
  }
  return by;
}
