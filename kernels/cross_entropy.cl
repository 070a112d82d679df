// Softmax with cross-entropy. `lanes` adjacent work-items, a power of two, share a row.
#include "common.cl"
#include "long_sum.cl"

typedef struct {
  bool exists;
  int index, lane;
  float largest, sum;  // of exp(logit - largest)
} Row;

// The whole group must call it.
INLINE Row survey_row(local float* room, int batch, int classes, int lanes,
                      global const float* logits) {
  const int item = get_local_id(0);
  Row row = {get_global_id(0) / lanes < batch, get_global_id(0) / lanes, item % lanes, -INFINITY};
  const uint end = row.exists ? classes : 0;
  logits += row.exists ? row.index * classes : 0;

  for (uint i = row.lane; i < end; i += lanes) row.largest = fmax(row.largest, logits[i]);
  room[item] = row.largest;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int i = 0; i < lanes; ++i) row.largest = fmax(row.largest, room[item - row.lane + i]);
  barrier(CLK_LOCAL_MEM_FENCE);

  LongSum sum = {0};
  for (uint i = row.lane; i < end; i += lanes) add_term(&sum, exp(logits[i] - row.largest));
  sum_over_lanes(room, value_of(sum), row.lane, lanes, 1);
  barrier(CLK_LOCAL_MEM_FENCE);
  row.sum = room[item - row.lane];
  return row;
}

// Each row's share of the mean.
kernel void row_losses(int batch, int classes, int lanes, IN(logits), IN(labels), OUT(losses)) {
  local float room[256];
  const Row row = survey_row(room, batch, classes, lanes, START(logits));
  if (!row.exists || row.lane != 0) return;
  const uint label = ((global const uint*)START(labels))[row.index];
  const float logit = label < classes ? START(logits)[row.index * classes + label] : NAN;
  START(losses)[row.index] = (log(row.sum) + (row.largest - logit)) / batch;
}

kernel void backward(int batch, int classes, int lanes, float grad_loss, int accumulate, IN(logits),
                     IN(labels), OUT(grad_logits)) {
  local float room[256];
  const Row row = survey_row(room, batch, classes, lanes, START(logits));
  if (!row.exists) return;
  const uint label = ((global const uint*)START(labels))[row.index];
  const float scale = label < classes ? grad_loss / batch : NAN;
  const int first = row.index * classes;
  for (uint i = row.lane; i < classes; i += lanes) {
    const float probability = exp(START(logits)[first + i] - row.largest) / row.sum;
    put(START(grad_logits) + first + i, (probability - (i == label)) * scale, accumulate);
  }
}
