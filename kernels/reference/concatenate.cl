// One part of a concatenation, either way.
#include "lib/tensor.cl"

kernel void copy_part(uint first_group, int elements, int given, IN(from), OUT(to)) {
  const ulong i = item_index(first_group);
  if (i < elements) store(START(to) + i, i < given ? load(START(from) + i) : 0);
}
