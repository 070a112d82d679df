// The references of gathers and scatters. Their tensors lack the indexed axis, along which the
// indices have so many positions.
#include "reference/strided.cl"
#include "strided/indices.cl"

#define ARGUMENTS                                                                        \
  uint first_group, int lines, int positions, const Indexed axis, int input_step,        \
      int indices_step, int output_step, int accumulate, TENSOR(input), TENSOR(indices), \
      TENSOR(output), OUT_AS(BadIndex, report)
#define PLACE_AT(position) \
  place_of(axis, ELEMENT(indices, line, (position)*indices_step), report_buffer)

kernel void gather(ARGUMENTS) {
  const ulong line = item_index(first_group) % lines, position = item_index(first_group) / lines;
  if (position >= positions) return;
  const int place = PLACE_AT(position), to = position * output_step;
  const Value value = place >= 0 ? GET(input, line, place * input_step) : 0;
  SET(output, line, to, accumulate ? GET(output, line, to) + value : value);
}

// Of the positions that name one place, the last takes them all.
kernel void scatter(ARGUMENTS) {
  const ulong line = item_index(first_group) % lines, position = item_index(first_group) / lines;
  if (position >= positions) return;
  const int place = PLACE_AT(position), to = place * output_step;
  if (place < 0 || place == axis.skipped) return;
  for (int later = position + 1; later < positions; ++later) {
    if (PLACE_AT(later) == place) return;
  }
  Value total = GET(input, line, position * input_step);
  for (int earlier = 0; accumulate && earlier < position; ++earlier) {
    if (PLACE_AT(earlier) == place) total += GET(input, line, earlier * input_step);
  }
  SET(output, line, to, accumulate ? GET(output, line, to) + total : total);
}
