// The inputs of one output, along one axis.
//   SPAN    a SpanKind
//   IS_MAX  whether it takes the largest; else a weighted sum
//   TYPE    of the images
#include "pool/resampling.h"
#include "strided/types.cl"

typedef struct {
  int first, end, step;
  float of_first, of_others;  // the weights
} Span;

INLINE Span span_of(const Resampled axis, int output, bool counts_padding) {
  if (SPAN == SPAN_WINDOW) {
    const int start = output * axis.stride - axis.padding,
              reach = start + (axis.window - 1) * axis.dilation + 1;
    const int first =
        start < 0 ? start + (axis.dilation - 1 - start) / axis.dilation * axis.dilation : start;
    const int end = min(reach, axis.input);
    const float share =
        1.0f / (counts_padding ? min(reach, axis.input + axis.padding) - start : end - first);
    return (Span){first, end, axis.dilation, share, share};
  }
  if (SPAN == SPAN_ADAPTIVE) {
    const int first = (long)output * axis.input / axis.output,
              end = ((long)(output + 1) * axis.input - 1) / axis.output + 1;
    return (Span){first, end, 1, 1.0f / (end - first), 1.0f / (end - first)};
  }
  const float place = fmax(fma(output, axis.ratio, axis.shift), 0);
  const int first = min((int)place, axis.input - 1);
  const float past = SPAN == SPAN_LINEAR && first + 1 < axis.input ? place - first : 0;
  return (Span){first, first + 1 + (past > 0), 1, 1 - past, past};
}

#define FOR_SPAN(i, span) for (int i = (span).first; i < (span).end; i += (span).step)

INLINE bool holds(const Span span, int i) {
  return i >= span.first && i < span.end && (span.step == 1 || (i - span.first) % span.step == 0);
}
INLINE float weight_in(const Span span, int i) {
  return i == span.first ? span.of_first : span.of_others;
}
