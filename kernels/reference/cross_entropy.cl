// Softmax with cross-entropy, by definition: one work-item goes through a whole row.
#include "lib/long_sum.cl"
#include "lib/tensor.cl"

// log(sum(exp(logits))) as two parts, since adding them would round away a small logarithm.
INLINE float2 log_sum_exp(global const Element* logits, int classes) {
  float largest = load(logits);
  for (int i = 1; i < classes; ++i) largest = fmax(largest, load(logits + i));
  LongSum sum = {0};
  for (int i = 0; i < classes; ++i) add_term(&sum, exp(load(logits + i) - largest));
  return (float2)(largest, log(value_of(sum)));
}

INLINE int labels_between(int first, int end, int ignore_index, global const Integer* labels) {
  int count = 0;
  for (int row = first; row < end; ++row) count += load_integer(labels + row) != ignore_index;
  return count;
}

// One work-item adds the labels from `first` to `end` that are not ignored to the count.
kernel void count_labels(int first, int end, int ignore_index, IN_AS(Integer, labels),
                         OUT_AS(int, count)) {
  global int* count = START(count);
  *count = (first > 0 ? *count : 0) + labels_between(first, end, ignore_index, START(labels));
}

// `count` is null where there was no scratch for it.
INLINE int rows_in_mean(global const int* count, int batch, int ignore_index,
                        global const Integer* labels) {
  return count ? *count : labels_between(0, batch, ignore_index, labels);
}

// One group does all of it: the rounds from `first` to `end`, of a row to each work-item.
kernel void forward(uint first, uint end, int batch, int classes, int ignore_index, int accumulate,
                    IN(logits), IN_AS(Integer, labels), IN_AS(int, count), OUT_AS(Wide, loss)) {
  local float room[256];
  LongSum sum = {0};
  const uint item = get_local_id(0), items = get_local_size(0);
  for (uint row = first * items + item; row < min(end * items, (uint)batch); row += items) {
    global const Element* logits = START(logits) + row * classes;
    const int label = load_integer(START(labels) + row);
    if (label == ignore_index) continue;
    const float2 total = log_sum_exp(logits, classes);
    add_term(&sum, label >= 0 && label < classes ? total.x - load(logits + label) + total.y : NAN);
  }
  const float total = sum_over_lanes(room, value_of(sum), item, items, 1);
  if (item != 0) return;
  put(START(loss), total / rows_in_mean(OPTIONAL(count), batch, ignore_index, START(labels)),
      accumulate);
}

kernel void backward(uint first_group, int batch, int classes, int ignore_index, float grad_loss,
                     int accumulate, IN(logits), IN_AS(Integer, labels), IN_AS(int, count),
                     IN_AS(Wide, loss_scale), OUT(grad_logits)) {
  const ulong row = item_index(first_group);
  if (row >= batch) return;
  global const Element* logits = START(logits) + row * classes;
  const int label = load_integer(START(labels) + row);
  const float2 total = log_sum_exp(logits, classes);
  const int rows = rows_in_mean(OPTIONAL(count), batch, ignore_index, START(labels));
  if (loss_scale_buffer) grad_loss *= load(START(loss_scale));
  const float scale = label >= 0 && label < classes ? grad_loss / rows : NAN;
  for (int i = 0; i < classes; ++i) {
    const float error = exp(load(logits + i) - total.x - total.y) - (i == label ? 1 : 0);
    put(START(grad_logits) + row * classes + i, label == ignore_index ? 0 : error * scale,
        accumulate);
  }
}
