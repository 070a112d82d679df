// The cells of LSTMs and GRUs. The CPU has no kernels for these, so there is no way to the host.
#include "kernels.hpp"

namespace kernpick::aten {
namespace {

Tensor with_bias(const Tensor& gates, const Tensor& bias) {
  return bias.defined() ? gates + bias : gates;
}
Tensor bias_gradient(const Tensor& grad_gates, bool has_bias) {
  return has_bias ? grad_gates.sum(0) : Tensor{};
}

template <class Cell>
Cell cell_for(const Tensor& state, const Tensor& gates, Index gates_in_a_row) {
  TORCH_CHECK_NOT_IMPLEMENTED(is_supported(gates.scalar_type()),
                              "kernpick has no recurrent layers of ", gates.scalar_type());
  TORCH_CHECK(state.dim() == 2 &&
                  gates.sizes() == at::IntArrayRef({state.size(0), gates_in_a_row * state.size(1)}),
              "gates of ", gates.sizes(), " do not suit a state of ", state.sizes());
  return {state.size(0), state.size(1), layer_type({state, gates})};
}

Values step_lstm(const Tensor& input_gates, const Tensor& hidden_gates, const Tensor& cell,
                 const Tensor& input_bias, const Tensor& hidden_bias) {
  const Tensor gates = with_bias(with_bias(input_gates + hidden_gates, input_bias), hidden_bias)
                           .contiguous(),
               output = cell.new_empty(cell.sizes()), next_cell = at::empty_like(output);
  run_on<Forward<LstmCell>>(
      cell, cell_for<LstmCell>(cell, gates, 4),
      {memory(gates), memory(cell.contiguous()), memory(output), memory(next_cell)});
  return {output, next_cell, gates};
}

Values lstm_gradients(const Tensor& grad_output, const Tensor& grad_next_cell, const Tensor& cell,
                      const Tensor& /*next_cell*/, const Tensor& gates, bool has_bias) {
  const Tensor grad_gates = at::empty_like(gates), grad_cell = cell.new_empty(cell.sizes());
  run_on<Backward<LstmCell>>(
      cell, cell_for<LstmCell>(cell, gates, 4),
      {memory(grad_output.defined() ? grad_output.contiguous() : at::zeros_like(grad_cell)),
       memory(contiguous(grad_next_cell)), memory(gates), memory(cell.contiguous()),
       memory(grad_gates), memory(grad_cell)});
  return {grad_gates, grad_cell, bias_gradient(grad_gates, has_bias)};
}

// PyTorch saves one tensor for the gradient: here the two sets of gates, and then the state.
std::array<Tensor, 3> parts_of_saved(const Tensor& saved, Index batch) {
  const Index state = saved.numel() / 7;
  return {saved.narrow(0, 0, 3 * state).view({batch, -1}),
          saved.narrow(0, 3 * state, 3 * state).view({batch, -1}),
          saved.narrow(0, 6 * state, state).view({batch, -1})};
}

Values step_gru(const Tensor& input_gates, const Tensor& hidden_gates, const Tensor& hidden,
                const Tensor& input_bias, const Tensor& hidden_bias) {
  const auto op = cell_for<GruCell>(hidden, input_gates, 3);
  const Tensor saved = at::cat({with_bias(input_gates, input_bias).flatten(),
                                with_bias(hidden_gates, hidden_bias).flatten(), hidden.flatten()}),
               output = hidden.new_empty(hidden.sizes());
  const auto [of_input, of_hidden, state] = parts_of_saved(saved, op.batch);
  run_on<Forward<GruCell>>(hidden, op,
                           {memory(of_input), memory(of_hidden), memory(state), memory(output)});
  return {output, saved};
}

Values gru_gradients(const Tensor& grad_output, const Tensor& saved, bool has_bias) {
  const auto [of_input, of_hidden, state] = parts_of_saved(saved, grad_output.size(0));
  const auto [grad_of_input, grad_of_hidden, grad_state] =
      parts_of_saved(at::empty_like(saved), grad_output.size(0));
  run_on<Backward<GruCell>>(
      saved, cell_for<GruCell>(state, of_input, 3),
      {memory(grad_output.contiguous()), memory(of_input), memory(of_hidden), memory(state),
       memory(grad_of_input), memory(grad_of_hidden), memory(grad_state)});
  return {grad_of_input, grad_of_hidden, grad_state, bias_gradient(grad_of_input, has_bias),
          bias_gradient(grad_of_hidden, has_bias)};
}

const Definitions recurrent_kernels{[] {
  define("_thnn_fused_lstm_cell", step_lstm);
  define("_thnn_fused_lstm_cell_backward_impl", lstm_gradients);
  define("_thnn_fused_gru_cell", step_gru);
  define("_thnn_fused_gru_cell_backward", gru_gradients);
}};

}  // namespace
}  // namespace kernpick::aten
