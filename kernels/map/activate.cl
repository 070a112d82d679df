// An activation of every element, and its gradient.
#include "lib/exp.cl"
#include "map/map.cl"
#define EXP_OF_NEGATIVE PASTE(exp_of_negative, WIDTH)
#include "lib/activation.cl"

kernel void activate_forward(int elements, const Activation activation, int accumulate, IN(input),
                             OUT_AS(Result, output)) {
  const int count = elements_here(elements);
  if (count <= 0) return;
  store_vector(START(output), count, activated(activation, load_vector(START(input), count)),
               accumulate);
}

kernel void activate_backward(int elements, const Activation activation, int accumulate,
                              IN(grad_output), IN(point), OUT_AS(Result, grad_input)) {
  const int count = elements_here(elements);
  if (count <= 0) return;
  Real loaded[2];
  load_two_vectors(loaded, START(grad_output), START(point), count);
  store_vector(START(grad_input), count, gradient_at(activation, loaded[0], loaded[1]), accumulate);
}
