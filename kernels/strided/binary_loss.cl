// The gradient of binary cross-entropy. `loss_scale` may be null.
#include "strided/sheet.cl"

kernel void backward(ON_A_SHEET, float scale, IN_AS(Wide, loss_scale), ANY(input), ANY(target),
                     ANY(grad_input)) {
  FIND_ROW_AND_COLUMN();
  if (loss_scale_buffer) scale *= load(START(loss_scale));
  const Real gradient = scale * (logistic(GET(input, 0)) - GET(target, 0));
  GIVE(grad_input, 0, gradient);
}
