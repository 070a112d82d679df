#pragma once
#include "lib/view.h"

// A row is a sample's logits at one pixel.
typedef struct {
  Int classes, ignore_index;
  float smoothing;
  Divisor pixels;
} Labelling;
