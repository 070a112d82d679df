// The cells of an LSTM and of a GRU. A row of gates has one of each kind after another.
#include "strided/sheet.cl"

#define OWN (row * sheet.columns)
#define GATE(kind, kinds) ((row * kinds + kind) * sheet.columns)

INLINE Real logistic_slope(Real output) { return output * (1 - output); }

#define RUN_LSTM()                                                                            \
  const Real cell = GET(cell, OWN), admit = logistic(GET(gates, GATE(0, 4))),                 \
             keep = logistic(GET(gates, GATE(1, 4))), news = tanh(GET(gates, GATE(2, 4))),    \
             show = logistic(GET(gates, GATE(3, 4))), next_cell = keep * cell + admit * news, \
             shown = tanh(next_cell)

kernel void lstm_forward(ON_A_SHEET, ANY(gates), ANY(cell), ANY(output), ANY(next_cell)) {
  FIND_ROW_AND_COLUMN();
  RUN_LSTM();
  GIVE(output, OWN, show * shown);
  GIVE(next_cell, OWN, next_cell);
}

kernel void lstm_backward(ON_A_SHEET, ANY(grad_output), ANY(grad_next_cell), ANY(gates), ANY(cell),
                          ANY(grad_gates), ANY(grad_cell)) {
  FIND_ROW_AND_COLUMN();
  RUN_LSTM();
  const Real of_output = GET(grad_output, OWN);
  const Real of_cell = of_output * show * (1 - shown * shown) +
                       (grad_next_cell_buffer ? GET(grad_next_cell, OWN) : 0);
  GIVE(grad_gates, GATE(0, 4), of_cell * news * logistic_slope(admit));
  GIVE(grad_gates, GATE(1, 4), of_cell * cell * logistic_slope(keep));
  GIVE(grad_gates, GATE(2, 4), of_cell * admit * (1 - news * news));
  GIVE(grad_gates, GATE(3, 4), of_output * shown * logistic_slope(show));
  GIVE(grad_cell, OWN, of_cell * keep);
}

#define BOTH(kind) (GET(input_gates, GATE(kind, 3)) + GET(hidden_gates, GATE(kind, 3)))
#define RUN_GRU()                                                                            \
  const Real hidden = GET(hidden, OWN), reset = logistic(BOTH(0)), keep = logistic(BOTH(1)), \
             recalled = GET(hidden_gates, GATE(2, 3)),                                       \
             news = tanh(GET(input_gates, GATE(2, 3)) + reset * recalled)

kernel void gru_forward(ON_A_SHEET, ANY(input_gates), ANY(hidden_gates), ANY(hidden), ANY(output)) {
  FIND_ROW_AND_COLUMN();
  RUN_GRU();
  GIVE(output, OWN, news + keep * (hidden - news));
}

kernel void gru_backward(ON_A_SHEET, ANY(grad_output), ANY(input_gates), ANY(hidden_gates),
                         ANY(hidden), ANY(grad_input_gates), ANY(grad_hidden_gates),
                         ANY(grad_hidden)) {
  FIND_ROW_AND_COLUMN();
  RUN_GRU();
  const Real of_output = GET(grad_output, OWN),
             of_news = of_output * (1 - keep) * (1 - news * news);
  const Real of_reset = of_news * recalled * logistic_slope(reset),
             of_keep = of_output * (hidden - news) * logistic_slope(keep);
  GIVE(grad_input_gates, GATE(0, 3), of_reset);
  GIVE(grad_input_gates, GATE(1, 3), of_keep);
  GIVE(grad_input_gates, GATE(2, 3), of_news);
  GIVE(grad_hidden_gates, GATE(0, 3), of_reset);
  GIVE(grad_hidden_gates, GATE(1, 3), of_keep);
  GIVE(grad_hidden_gates, GATE(2, 3), of_news * reset);
  GIVE(grad_hidden, OWN, of_output * keep);
}
