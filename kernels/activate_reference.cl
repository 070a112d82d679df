// The plain form of activate.cl: one work-item to an element.
#include "common.cl"

typedef float Real;
#include "activation.cl"

kernel void activate_forward(const Activation activation, int elements, int accumulate, IN(input),
                             OUT(output)) {
  const size_t i = get_global_id(0);
  if (i < elements) put(START(output) + i, activated(activation, START(input)[i]), accumulate);
}

kernel void activate_backward(const Activation activation, int elements, int accumulate,
                              IN(grad_output), IN(point), OUT(grad_input)) {
  const size_t i = get_global_id(0);
  if (i >= elements) return;
  put(START(grad_input) + i, gradient_at(activation, START(grad_output)[i], START(point)[i]),
      accumulate);
}
