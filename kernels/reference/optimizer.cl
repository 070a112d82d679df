// The plain form of map/optimizer.cl: one work-item to a weight.
#include "lib/tensor.cl"
#include "map/optimizer_rules.cl"

kernel void optimize(uint first_group, int elements, const Rule rule, STEP_ARGUMENTS,
                     IN(grad_weights), OUT_AS(Wide, weights), OUT_AS(Wide, first),
                     OUT_AS(Wide, second), OUT(rounded_weights)) {
  const ulong i = item_index(first_group);
  if (i >= elements) return;
  const Step step = GIVEN_STEP(rule, (uint)i);
  if (step.is_skipped) return;
  float first = first_buffer ? load(START(first) + i) : 0;
  float second = second_buffer ? load(START(second) + i) : 0;
  const float weight =
      stepped(rule, step, load(START(weights) + i), load(START(grad_weights) + i), &first, &second);
  store(START(weights) + i, weight);
  if (rounded_weights_buffer) store(START(rounded_weights) + i, weight);
  if (first_buffer) store(START(first) + i, first);
  if (second_buffer) store(START(second) + i, second);
}
