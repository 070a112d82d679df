#include "strided/sheet.cl"

kernel void clip(ON_A_SHEET, float max_norm, IN_AS(Wide, norm), ANY(gradients)) {
  const float factor = max_norm / (load(START(norm)) + 1e-6f);
  if (factor >= 1) return;
  FIND_ROW_AND_COLUMN();
  GIVE(gradients, 0, factor * GET(gradients, 0));
}
