// One step of an optimiser on the map core. State that the rule does not keep is null.
#include "map/map.cl"
#include "map/optimizer_rules.cl"

kernel void optimize(int elements, const Rule rule, STEP_ARGUMENTS, IN(grad_weights),
                     OUT_AS(Wide, weights), OUT_AS(Wide, first), OUT_AS(Wide, second),
                     OUT(rounded_weights)) {
  const int count = elements_here(elements);
  if (count <= 0) return;
  const Step step = GIVEN_STEP(rule, first_element());
  if (step.is_skipped) return;
  Real first = first_buffer ? load_vector(START(first), count) : 0;
  Real second = second_buffer ? load_vector(START(second), count) : 0;
  const Real weights = stepped(rule, step, load_vector(START(weights), count),
                               load_vector(START(grad_weights), count), &first, &second);
  store_vector(START(weights), count, weights, false);
  if (rounded_weights_buffer) store_vector(START(rounded_weights), count, weights, false);
  if (first_buffer) store_vector(START(first), count, first, false);
  if (second_buffer) store_vector(START(second), count, second, false);
}
