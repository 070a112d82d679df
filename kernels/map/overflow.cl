// Looks for a gradient that is not finite. All who find one write the same value.
#include "map/map.cl"

kernel void find_overflow(int elements, IN(grad_weights), OUT_AS(Wide, overflow)) {
  const int count = elements_here(elements);
  if (count > 0 && !all(isfinite(load_vector(START(grad_weights), count))))
    store(START(overflow), 1);
}
