// A work-item takes the four numbers of one counter.
#include "strided/distributions.cl"
#include "strided/lines.cl"

kernel void fill_randomly(const Walk walk, int elements, int type, PARAMETERS, ANY(output)) {
  const uint first = get_global_id(0) * WIDTH;
  if (first >= elements) return;
  const float4 values = DRAWN(get_global_id(0), type);
  const int length = min(WIDTH, elements - (int)first);
  if (walk.axes == 1) {
    const int step = walk.strides[0].of[0];
    store_line(type, (Line){AT(type, output, first * step), step, length}, values);
    return;
  }
#pragma unroll
  for (int i = 0; i < WIDTH; ++i) {
    if (i < length)
      store_value(type, AT(type, output, offsets_at(walk, first + i).s0),
                  ((const float*)&values)[i]);
  }
}
