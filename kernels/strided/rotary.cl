// Rotary embedding. A column of the sheet is a pair, and the gradient turns it the other way.
#include "strided/sheet.cl"

INLINE int offset_of(const Strides strides, uint row, uint heads, uint positions) {
  const uint matrix = row / positions;
  return matrix / heads * strides.of[0] + matrix % heads * strides.of[1] +
         row % positions * strides.of[2];
}

kernel void turn(ON_A_SHEET, uint heads, uint positions, int interleaved, float direction,
                 const Strides of_input, const Strides of_output, ANY(input), ANY(cosines),
                 ANY(sines), ANY(output)) {
  FIND_ROW_AND_COLUMN();
  const int step = interleaved ? 2 : 1, partner = interleaved ? 1 : sheet.columns;
  const int from = offset_of(of_input, row, heads, positions),
            to = offset_of(of_output, row, heads, positions),
            angle = row % positions * sheet.columns;
  const Real x = GET_EVERY(step, TYPE, input, from),
             y = GET_EVERY(step, TYPE, input, from + partner);
  const Real cosine = GET_EVERY(1, TYPE_FLOAT32, cosines, angle),
             sine = direction * GET_EVERY(1, TYPE_FLOAT32, sines, angle);
  GIVE_EVERY(step, output, to, x * cosine - y * sine);
  GIVE_EVERY(step, output, to + partner, y * cosine + x * sine);
}
