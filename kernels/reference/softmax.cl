// Softmax and its gradient, by definition: one work-item goes through a whole row.
#include "lib/long_sum.cl"
#include "lib/tensor.cl"
#include "norm/softmax_gradient.cl"

kernel void softmax(uint first_group, int rows, int size, float scale, int period, int accumulate,
                    IN(input), IN_AS(Integer, lengths), OUT(output)) {
  const ulong row = item_index(first_group);
  if (row >= rows) return;
  global const Element* input = START(input) + row * size;
  int seen = lengths_buffer ? min(size, load_integer(START(lengths) + row)) : size;
  if (period > 0) seen = min(seen, (int)row % period + 1);
  // Under a mask, a row that sees only minus infinity sees nothing.
  int hidden = 0;
  while (hidden < seen && sign(scale) * load(input + hidden) == -INFINITY) ++hidden;
  if (hidden == seen && (period > 0 || lengths_buffer)) seen = 0;
  float top = load(input);
  for (int i = 1; i < seen; ++i)
    top = scale < 0 ? fmin(top, load(input + i)) : fmax(top, load(input + i));
  LongSum sum = {0};
  for (int i = 0; i < seen; ++i) add_term(&sum, exp(scale * (load(input + i) - top)));
  for (int i = 0; i < size; ++i) {
    const float logit = scale * (load(input + i) - top);
    put(START(output) + row * size + i,
        LOG        ? logit - log(value_of(sum))
        : i < seen ? exp(logit) / value_of(sum)
                   : 0,
        accumulate);
  }
}

kernel void softmax_gradient(uint first_group, int rows, int size, float scale, int accumulate,
                             IN(grad_output), OUT(grad_input), IN(output)) {
  const ulong row = item_index(first_group);
  if (row >= rows) return;
  LongSum sum = {0};
  for (size_t i = row * size; i < (row + 1) * size; ++i)
    add_term(&sum, TERM_OF(load(START(grad_output) + i), load(START(output) + i)));
  for (size_t i = row * size; i < (row + 1) * size; ++i) {
    put(START(grad_input) + i,
        scale * SLOPE_OF(load(START(grad_output) + i), load(START(output) + i), value_of(sum)),
        accumulate);
  }
}
