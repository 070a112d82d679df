// A gated activation. The rows of the gates and of the values lie `pitch` apart.
#include "strided/sheet.cl"

kernel void forward(ON_A_SHEET, const Activation activation, int pitch, ANY(gates), ANY(values),
                    ANY(output)) {
  FIND_ROW_AND_COLUMN();
  const Real gate = GET(gates, row * pitch), value = GET(values, row * pitch);
  const Real output = activated(activation, gate) * value;
  GIVE(output, row * sheet.columns, output);
}

kernel void backward(ON_A_SHEET, const Activation activation, int pitch, ANY(grad_output),
                     ANY(gates), ANY(values), ANY(grad_gates), ANY(grad_values)) {
  FIND_ROW_AND_COLUMN();
  const Real gate = GET(gates, row * pitch), value = GET(values, row * pitch);
  const Real gradient = GET(grad_output, row * sheet.columns),
             opening = activated(activation, gate);
  const Real grad_gate =
      gradient_at(activation, gradient * value, needs_input(activation) ? gate : opening);
  GIVE(grad_gates, row * pitch, grad_gate);
  GIVE(grad_values, row * pitch, gradient * opening);
}
