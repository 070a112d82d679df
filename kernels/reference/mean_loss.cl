// A mean loss, by definition. One group does all of it: the rounds from `first` to
// `end`, of an element to each work-item.
#include "lib/long_sum.cl"
#include "lib/tensor.cl"
#include "norm/element_losses.cl"

kernel void loss(uint first, uint end, uint elements, int accumulate, IN(input), IN(target),
                 OUT_AS(Wide, loss)) {
  local float room[256];
  LongSum sum = {0};
  const uint item = get_local_id(0), items = get_local_size(0);
  for (uint i = first * items + item; i < min(end * items, elements); i += items) {
    add_term(&sum, LOSS_OF(load(START(input) + i), load(START(target) + i)));
  }
  const float total = sum_over_lanes(room, value_of(sum), item, items, 1);
  if (item == 0) put(START(loss), total / elements, accumulate);
}
