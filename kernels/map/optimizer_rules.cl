// The optimisers' rules, on floats. A program may define Real as a vector first.
#include "lib/tensor.cl"
#include "map/optimizer_rules.h"

#ifndef Real
#define Real float
#endif

// What changes from step to step. The corrections are Adam's.
typedef struct {
  float learning_rate, mean_correction, root_correction;
  float gradient_factor;
  bool is_skipped;
} Step;

// The tensors are those of loss scaling, and null without it.
#define STEP_ARGUMENTS                                                               \
  float learning_rate, float mean_correction, float root_correction, uint part_size, \
      IN_AS(Wide, loss_scale), IN_AS(Wide, overflow), IN_AS(Wide, steps_taken)
#define GIVEN_STEP(rule, element)                                                      \
  scaled_step(rule, (Step){learning_rate, mean_correction, root_correction, 1, false}, \
              OPTIONAL(loss_scale), OPTIONAL(overflow),                                \
              steps_taken_buffer ? START(steps_taken) + (element) / part_size : 0)

INLINE Step scaled_step(const Rule rule, Step step, global const Wide* loss_scale,
                        global const Wide* overflow, global const Wide* steps_taken) {
  if (!loss_scale) return step;
  step.gradient_factor = 1 / load(loss_scale);
  step.is_skipped = load(overflow) != 0;
  if (!steps_taken) return step;
  const float steps = load(steps_taken) + 1;
  step.mean_correction = -1 / expm1(steps * rule.log_momentum);
  step.root_correction = 1 / sqrt(-expm1(steps * rule.log_memory));
  return step;
}

INLINE Real blend(Real past, Real present, float weight) {
  return weight * past + (1 - weight) * present;
}

// Scaling comes first, since the square alone can overflow where the result does not.
INLINE Real blend_square(Real past, Real present, float weight) {
  return weight * past + (1 - weight) * present * present;
}

// `first` and `second` are the rule's state, in the order of its Args.
INLINE Real direction(const Rule rule, const Step step, Real g, Real* first, Real* second) {
  switch (rule.kind) {
    case ADAGRAD:
      *first += g * g;
      return g / (sqrt(*first) + rule.epsilon);
    case RMSPROP:
      *first = blend_square(*first, g, rule.memory);
      return *second = rule.momentum * *second + g / (sqrt(*first) + rule.epsilon);
    case ADADELTA:
      *first = blend_square(*first, g, rule.memory);
      g = g / sqrt(*first + rule.epsilon) * sqrt(*second + rule.epsilon);
      *second = blend_square(*second, g, rule.memory);
      return g;
    case ADAM:
      *first = blend(*first, g, rule.momentum);
      *second = blend_square(*second, g, rule.memory);
      return *first * step.mean_correction / (sqrt(*second) * step.root_correction + rule.epsilon);
    default:
      *first = rule.momentum * *first + g;
      return rule.kind == NESTEROV ? g + rule.momentum * *first : *first;
  }
}

INLINE Real stepped(const Rule rule, const Step step, Real weights, Real gradient, Real* first,
                    Real* second) {
  gradient *= step.gradient_factor;
  if (rule.weight_decay != 0) gradient += rule.weight_decay * weights;
  return weights * (1 - step.learning_rate * rule.decoupled_decay) -
         step.learning_rate * direction(rule, step, gradient, first, second);
}
