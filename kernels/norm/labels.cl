// Cross-entropy's labels, and the weights of their classes.
//   LONG_LABELS  whether they have 64 bits
#include "lib/tensor.cl"
#include "norm/labels.h"

#define LABELS const Labelling labelling, IN_AS(void, labels), IN_AS(Wide, class_weights)
#define LABEL_OF(row) label_at(labelling, labels_buffer, labels_offset + (row))
#define WEIGHT_OF(label) weight_of(labelling, OPTIONAL(class_weights), label)

// One that no int holds gives another that is neither a class nor ignored.
INLINE int label_at(const Labelling labelling, global const void* labels, long index) {
  if (!LONG_LABELS) return load_integer((global const Integer*)labels + index);
  const long label = ((global const long*)labels)[index];
  return label == (int)label ? label : labelling.ignore_index == -1 ? -2 : -1;
}

INLINE bool is_class(const Labelling labelling, int label) {
  return (uint)label < labelling.classes;
}

// A row's share of the mean. `weights` may be null.
INLINE float weight_of(const Labelling labelling, global const Wide* weights, int label) {
  if (label == labelling.ignore_index) return 0;
  return weights && is_class(labelling, label) ? load(weights + label) : 1;
}
