// The plain form of map/overflow.cl: one work-item to a gradient.
#include "lib/tensor.cl"

kernel void find_overflow(uint first_group, int elements, IN(grad_weights),
                          OUT_AS(Wide, overflow)) {
  const ulong i = item_index(first_group);
  if (i < elements && !isfinite(load(START(grad_weights) + i))) store(START(overflow), 1);
}
