#include "reference/strided.cl"
#include "strided/distributions.cl"

kernel void fill_randomly(uint first_group, int elements, PARAMETERS, TENSOR(output)) {
  const ulong i = item_index(first_group);
  if (i >= elements) return;
  const float4 four = DRAWN(i / 4, output.type);
  const float2 two = i % 4 < 2 ? four.lo : four.hi;
  SET(output, i, 0, i % 2 == 0 ? two.lo : two.hi);
}
