// One step of gradient descent on the map core. `velocity` is null without momentum.
#include "common.cl"
#include "map.cl"

kernel void sgd(int elements, float learning_rate, float momentum, float weight_decay,
                IN(grad_weights), OUT(weights), OUT(velocity)) {
  const int count = elements_here(elements);
  if (count <= 0) return;
  const Real old = load(START(weights), count);
  Real step = load(START(grad_weights), count) + weight_decay * old;
  if (velocity_buffer) {
    step += momentum * load(START(velocity), count);
    store(START(velocity), count, step, false);
  }
  store(START(weights), count, old - learning_rate * step, false);
}
