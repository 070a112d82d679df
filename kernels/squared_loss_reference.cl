// The mean squared difference, by definition. One group does all of it.
#include "common.cl"
#include "long_sum.cl"

kernel void loss(int elements, int accumulate, IN(input), IN(target), OUT(loss)) {
  local float room[256];
  LongSum sum = {0};
  for (uint i = get_local_id(0); i < elements; i += get_local_size(0)) {
    const float error = START(input)[i] - START(target)[i];
    add_term(&sum, error * error);
  }
  const float total = sum_over_lanes(room, value_of(sum), get_local_id(0), get_local_size(0), 1);
  if (get_local_id(0) == 0) put(START(loss), total / elements, accumulate);
}
