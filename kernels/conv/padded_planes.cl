// For conv/planes.cl. In a padded copy of the source, each term of each result lies at the sum of
// two offsets from tables, so one register tile serves every shape and direction.
//   MOST_PADDED  pixels of that copy
#include "conv/planes.h"
#include "lib/plane_lanes.cl"

#define TILE 9  // results, which is as many pointers as x86 can spare

typedef struct {
  float8 pixels[MOST_PADDED];
  int of_pixels[MOST_PIXELS], of_taps[MOST_PIXELS];
} Padded;

INLINE void tabulate(int* offsets, int first, int rows, int row_step, int columns, int step) {
  for (int y = 0; y < rows; ++y) {
    for (int x = 0; x < columns; ++x) *offsets++ = first + y * row_step + x * step;
  }
}

// The backward pass has a stride of 1, and its taps run the other way.
INLINE void prepare(Padded* padded, const DepthwisePlanes job) {
  const PlaneAxis y = job.y, x = job.x;
  const int width = x.padded, sign = BACKWARD ? -1 : 1;
  fill(padded->pixels, y.padded * width, 0);
  tabulate(padded->of_pixels, 0, BACKWARD ? y.input : y.output, y.stride.value * width,
           BACKWARD ? x.input : x.output, x.stride.value);
  tabulate(padded->of_taps, BACKWARD ? (y.margin + y.padding) * width + x.margin + x.padding : 0,
           y.filter, sign * y.dilation * width, x.filter, sign * x.dilation);
}

// results[i] += the sum over j of factors[j] * source[of_results[i] + of_factors[j]]
INLINE void correlate(float8* results, const int* of_results, int count, const float8* factors,
                      const int* of_factors, int terms, const float8* source) {
  for (int first = 0; first < count; first += TILE) {
    const float8* starts[TILE];
    float8 sums[TILE] = {0};
#pragma unroll
    for (int i = 0; i < TILE; ++i) starts[i] = source + of_results[min(first + i, count - 1)];
    for (long j = 0; j < terms; ++j) {
#pragma unroll
      for (int i = 0; i < TILE; ++i) sums[i] += factors[j] * starts[i][of_factors[j]];
    }
#pragma unroll
    for (int i = 0; i < TILE; ++i) {
      if (first + i < count) results[first + i] += sums[i];
    }
  }
}

// Adds to whichever of the three is the direction's result.
INLINE void meet_padded(const DepthwisePlanes job, Padded* padded, float8* input, float8* filter,
                        float8* output) {
  const PlaneAxis y = job.y, x = job.x;
  const int height = BACKWARD ? y.output : y.input, width = BACKWARD ? x.output : x.input;
  const float8* source = BACKWARD ? output : input;
  for (int row = 0; row < height; ++row) {
    float8* to = padded->pixels + (y.margin + row) * x.padded + x.margin;
    for (int column = 0; column < width; ++column) to[column] = *source++;
  }
  const int pixels = BACKWARD ? y.input * x.input : y.output * x.output, taps = y.filter * x.filter;
  if (WEIGHTS) {
    correlate(filter, padded->of_taps, taps, output, padded->of_pixels, pixels, padded->pixels);
  } else {
    correlate(BACKWARD ? input : output, padded->of_pixels, pixels, filter, padded->of_taps, taps,
              padded->pixels);
  }
}
