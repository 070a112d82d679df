// What batch normalisation does to a chunk of a row.
//   SAVED  whether the survey is given each channel's mean
#define Real float16
#include "norm/batch_formulas.cl"

// Those that a call lacks are null.
typedef struct {
  global const Element *input, *residual, *grad_output, *output;
  global Element *result, *grad_residual;
} Tensors;

// The gradient inside the activation, or 0 if there is none.
INLINE Chunk load_gradient(const Runs norm, const Tensors tensors, uint start, const Team team,
                           uint at) {
  if (!tensors.grad_output) return 0;
  const Chunk gradient = load_chunk(tensors.grad_output + start, team, at, 0);
  if (KIND == NONE) return gradient;
  return gradient_from_output(activation_of(norm), gradient,
                              load_chunk(tensors.output + start, team, at, 0));
}

// Without an input, the result is g * gain alone.
INLINE void apply_formula(const Runs norm, const Chunk formula[TERMS_OF_A_FORMULA],
                          const Tensors tensors, uint start, const Team team, uint at) {
  const Chunk x = tensors.input ? load_chunk(tensors.input + start, team, at, 0) : 0;
  const Chunk g = load_gradient(norm, tensors, start, team, at);
  Chunk result = g * formula[GAIN];
  if (tensors.input)
    result += (x - formula[ORIGIN] - formula[MEAN]) * formula[SLOPE] + formula[OFFSET];
  if (RESIDUAL && tensors.residual) result += load_chunk(tensors.residual + start, team, at, 0);
  if (!tensors.grad_output) result = activated(activation_of(norm), result);
  store_chunk(tensors.result + start, team, at, result, norm.accumulate);
  if (RESIDUAL && tensors.grad_residual)
    store_chunk(tensors.grad_residual + start, team, at, g, norm.accumulate);
}
