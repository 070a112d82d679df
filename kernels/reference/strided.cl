#include "reference/strided.h"
#include "strided/types.cl"

INLINE int offset_of(const Plainly tensor, uint index) {
  int offset = 0;
#pragma unroll
  for (int axis = 0; axis < MOST_AXES; ++axis) {
    if (axis >= tensor.axes) break;
    offset += index % tensor.sizes[axis] * tensor.strides[axis];
    index /= tensor.sizes[axis];
  }
  return offset;
}

#define TENSOR(name) const Plainly name, ANY(name)
#define ELEMENT(name, index, further) AT(name.type, name, offset_of(name, index) + (further))
#define GET(name, index, further) load_value(name.type, ELEMENT(name, index, further))
#define SET(name, index, further, value) \
  store_value(name.type, ELEMENT(name, index, further), value)
