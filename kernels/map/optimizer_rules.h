// What the host passes to an optimiser's step.
#pragma once
#include "lib/shared.h"

enum { SGD, NESTEROV, ADAGRAD, RMSPROP, ADADELTA, ADAM };

typedef struct {
  Int kind;
  float momentum, memory;  // the past's weights in the running means of gradients, and of squares
  float epsilon, weight_decay, decoupled_decay;
  float log_momentum, log_memory;  // for Adam, where the device counts the steps
} Rule;
