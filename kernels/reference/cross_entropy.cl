// Softmax with cross-entropy, by definition: one work-item goes through a whole row.
#include "lib/long_sum.cl"
#include "norm/labels.cl"

#define LABELS_GIVEN \
  labelling, labels_buffer, labels_offset, class_weights_buffer, class_weights_offset
#define FOR_CLASSES(i) for (int i = 0; i < labelling.classes; ++i)

INLINE int offset_of(const Labelling labelling, uint row, int class_index) {
  const uint pixels = labelling.pixels.value;
  return (row / pixels * labelling.classes + class_index) * pixels + row % pixels;
}
#define LOGIT(row, i) load(START(logits) + offset_of(labelling, row, i))

// log(sum(exp(logits))) as two parts, since adding them would round away a small logarithm.
INLINE float2 log_sum_exp(const Labelling labelling, IN(logits), uint row) {
  float largest = LOGIT(row, 0);
  FOR_CLASSES(i) largest = fmax(largest, LOGIT(row, i));
  LongSum sum = {0};
  FOR_CLASSES(i) add_term(&sum, exp(LOGIT(row, i) - largest));
  return (float2)(largest, log(value_of(sum)));
}

// What a row with this label wants of class i.
INLINE float target(LABELS, int label, int i) {
  if (!is_class(labelling, label)) return NAN;
  const float share =
      (i == label ? 1 - labelling.smoothing : 0) + labelling.smoothing / labelling.classes;
  return class_weights_buffer ? share * load(START(class_weights) + i) : share;
}

INLINE float weights_between(LABELS, int first, int end) {
  LongSum sum = {0};
  for (int row = first; row < end; ++row) add_term(&sum, WEIGHT_OF(LABEL_OF(row)));
  return value_of(sum);
}

// One work-item adds the weights of the rows from `first` to `end` to the count.
kernel void count_labels(int first, int end, LABELS, OUT_AS(Wide, count)) {
  put(START(count), weights_between(LABELS_GIVEN, first, end), first > 0);
}

// `count` is null where there was no scratch for it.
#define COUNT (count_buffer ? load(START(count)) : weights_between(LABELS_GIVEN, 0, rows))

// One group does all of it: the rounds from `first` to `end`, of a row to each work-item.
kernel void forward(uint first, uint end, int rows, LABELS, int accumulate, IN(logits),
                    IN_AS(Wide, count), OUT_AS(Wide, loss)) {
  local float room[256];
  LongSum sum = {0};
  const uint item = get_local_id(0), items = get_local_size(0);
  for (uint row = first * items + item; row < min(end * items, (uint)rows); row += items) {
    const int label = LABEL_OF(row);
    if (label == labelling.ignore_index) continue;
    const float2 total = log_sum_exp(labelling, logits_buffer, logits_offset, row);
    FOR_CLASSES(i) {
      const float wanted = target(LABELS_GIVEN, label, i);
      if (wanted != 0) add_term(&sum, wanted * (total.x - LOGIT(row, i) + total.y));
    }
  }
  const float total = sum_over_lanes(room, value_of(sum), item, items, 1);
  if (item == 0) put(START(loss), total / COUNT, accumulate);
}

kernel void backward(uint first_group, int rows, LABELS, float grad_loss, int accumulate,
                     IN(logits), IN_AS(Wide, count), IN_AS(Wide, loss_scale), OUT(grad_logits)) {
  const ulong row = item_index(first_group);
  if (row >= rows) return;
  const int label = LABEL_OF(row);
  const float2 total = log_sum_exp(labelling, logits_buffer, logits_offset, row);
  const float scale = grad_loss * (loss_scale_buffer ? load(START(loss_scale)) : 1) / COUNT;
  LongSum wanted = {0};
  FOR_CLASSES(i) add_term(&wanted, target(LABELS_GIVEN, label, i));
  FOR_CLASSES(i) {
    const float error =
        value_of(wanted) * exp(LOGIT(row, i) - total.x - total.y) - target(LABELS_GIVEN, label, i);
    put(START(grad_logits) + offset_of(labelling, row, i),
        label == labelling.ignore_index ? 0 : error * scale, accumulate);
  }
}
