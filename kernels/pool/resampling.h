// Each output is the weighted sum, or the largest, of a span of inputs along each of three axes.
#pragma once
#include "strided/walk.h"

typedef enum { SPAN_WINDOW, SPAN_ADAPTIVE, SPAN_NEAREST, SPAN_LINEAR } SpanKind;

typedef struct {
  Int input, output;
  Int window, padding, stride, dilation;
  float ratio, shift;  // resizing reads output o at o * ratio + shift
} Resampled;

// Strides are those of samples, channels and pixels.
typedef struct {
  Resampled z, y, x;
  Int batch, channels;
  Strides input, output;
  Int counts_padding, accumulate;
} Resampling;
