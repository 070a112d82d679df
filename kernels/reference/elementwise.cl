// The plain form of map/elementwise.cl: one work-item to an element.
#include "lib/philox.cl"
#include "lib/tensor.cl"

kernel void combine(uint first_group, int elements, float scale, float sign, int accumulate,
                    IN_AS(Wide, factor), IN(a), IN(b), OUT(result), OUT(again)) {
  const ulong i = item_index(first_group);
  if (i >= elements) return;
  if (factor_buffer) scale *= load(START(factor));
  const float value =
      scale * (b_buffer ? load(START(a) + i) + sign * load(START(b) + i) : load(START(a) + i));
  if (result_buffer) put(START(result) + i, value, accumulate);
  if (again_buffer) put(START(again) + i, value, accumulate);
}

kernel void dropout(uint first_group, int elements, uint threshold, float scale, uint seed_low,
                    uint seed_high, int accumulate, IN(input), OUT(output)) {
  const ulong i = item_index(first_group);
  if (i >= elements) return;
  uint words[4];
  vstore4(philox(i / 4, seed_low, seed_high), 0, words);
  put(START(output) + i, load(START(input) + i) * (words[i % 4] < threshold ? 0 : scale),
      accumulate);
}
