#include "reference/strided.cl"

#define Values Value
#include "strided/functions.cl"

#define OPERAND(name, index) (name##_buffer ? GET(name, index, 0) : VALUE_OF(name))

kernel void pointwise(uint first_group, int elements, int function, CONSTANT(a), CONSTANT(b),
                      CONSTANT(c), CONSTANT(alpha), TENSOR(a), TENSOR(b), TENSOR(c),
                      TENSOR(output)) {
  const ulong i = item_index(first_group);
  if (i >= elements) return;
  SET(output, i, 0,
      applied(function, OPERAND(a, i), OPERAND(b, i), OPERAND(c, i), VALUE_OF(alpha)));
}
