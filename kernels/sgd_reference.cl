// The plain form of sgd.cl: one work-item to a weight.
#include "common.cl"

kernel void sgd(int elements, float learning_rate, float momentum, float weight_decay,
                IN(grad_weights), OUT(weights), OUT(velocity)) {
  const size_t i = get_global_id(0);
  if (i >= elements) return;
  float step = START(grad_weights)[i] + weight_decay * START(weights)[i];
  if (velocity_buffer) step = START(velocity)[i] = momentum * START(velocity)[i] + step;
  START(weights)[i] -= learning_rate * step;
}
