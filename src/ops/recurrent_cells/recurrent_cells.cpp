#include <kernpick/ops/gru_cell.hpp>
#include <kernpick/ops/lstm_cell.hpp>

#include "cores/strided/sheet.hpp"
#include "ops/definition.hpp"

namespace kernpick {
namespace detail {
namespace {

constexpr Values trial_gates{-4, 4};

template <class Cell, class... Tensors>
void launch(Plan& plan, const Job<Cell>& job, Index width, const char* kernel, Tensors... tensors) {
  Sheet{job.batch, job.op.size, job.type, job.accumulate, width}.launch(plan, "strided/cells.cl",
                                                                        kernel, job[tensors]...);
}

void add_lstm(Plan& plan, const Job<LstmCell>& job, Index width) {
  if (job.is_forward())
    return launch(plan, job, width, "lstm_forward", "gates", "cell", "output", "next_cell");
  launch(plan, job, width, "lstm_backward", "grad_output", "grad_next_cell", "gates", "cell",
         "grad_gates", "grad_cell");
}

void add_gru(Plan& plan, const Job<GruCell>& job, Index width) {
  if (job.is_forward())
    return launch(plan, job, width, "gru_forward", "input_gates", "hidden_gates", "hidden",
                  "output");
  launch(plan, job, width, "gru_backward", "grad_output", "input_gates", "hidden_gates", "hidden",
         "grad_input_gates", "grad_hidden_gates", "grad_hidden");
}

std::vector<Tensor> lstm_tensors(const Job<LstmCell>& job, Precision /*precision*/) {
  const Shape state{job.batch, job.op.size}, gates{job.batch, 4, job.op.size};
  const Tolerance tolerance = roundings(32);
  return {reads("gates", gates, trial_gates),
          reads("cell", state),
          writes("output", state, tolerance),
          writes("next_cell", state, tolerance).or_in_place(),
          reads("grad_output", state),
          reads("grad_next_cell", state).only_if(job.gives("grad_next_cell")),
          writes("grad_gates", gates, tolerance),
          writes("grad_cell", state, tolerance).or_in_place()};
}

std::vector<Tensor> gru_tensors(const Job<GruCell>& job, Precision /*precision*/) {
  const Shape state{job.batch, job.op.size}, gates{job.batch, 3, job.op.size};
  const Tolerance tolerance = roundings(32);
  return {reads("input_gates", gates, trial_gates),
          reads("hidden_gates", gates),
          reads("hidden", state),
          writes("output", state, tolerance).or_in_place(),
          reads("grad_output", state),
          writes("grad_input_gates", gates, tolerance),
          writes("grad_hidden_gates", gates, tolerance),
          writes("grad_hidden", state, tolerance).or_in_place()};
}

template <class Cell>
Fields fields_of(Cell& op) {
  return {required("batch", &op.batch), varying(required("size", &op.size)), {"type", &op.type}};
}

template <class Cell>
Index flops_of(const Job<Cell>& job) {
  return 10 * job.batch * job.op.size;
}

Definition<LstmCell> lstm() {
  using F = LstmCell::ForwardArgs;
  using B = LstmCell::BackwardArgs;
  return {.name = "lstm_cell",
          .fields = fields_of,
          .forward = batched<F>({{{"gates", &F::gates},
                                  {"cell", &F::cell},
                                  {"output", &F::output},
                                  {"next_cell", &F::next_cell}}}),
          .backward = batched<B>({{{"grad_output", &B::grad_output},
                                   {"grad_next_cell", &B::grad_next_cell},
                                   {"gates", &B::gates},
                                   {"cell", &B::cell},
                                   {"grad_gates", &B::grad_gates},
                                   {"grad_cell", &B::grad_cell}}}),
          .tensors = lstm_tensors,
          .flops = flops_of,
          .families = map_families<Job<LstmCell>, add_lstm>,
          .examples = {"batch=7 size=67"}};
}

Definition<GruCell> gru() {
  using F = GruCell::ForwardArgs;
  using B = GruCell::BackwardArgs;
  return {.name = "gru_cell",
          .fields = fields_of,
          .forward = batched<F>({{{"input_gates", &F::input_gates},
                                  {"hidden_gates", &F::hidden_gates},
                                  {"hidden", &F::hidden},
                                  {"output", &F::output}}}),
          .backward = batched<B>({{{"grad_output", &B::grad_output},
                                   {"input_gates", &B::input_gates},
                                   {"hidden_gates", &B::hidden_gates},
                                   {"hidden", &B::hidden},
                                   {"grad_input_gates", &B::grad_input_gates},
                                   {"grad_hidden_gates", &B::grad_hidden_gates},
                                   {"grad_hidden", &B::grad_hidden}}}),
          .tensors = gru_tensors,
          .flops = flops_of,
          .families = map_families<Job<GruCell>, add_gru>,
          .examples = {"batch=7 size=67"}};
}

}  // namespace
}  // namespace detail

const detail::Signature& LstmCell::signature() {
  static const auto* const made = detail::define(detail::lstm());
  return *made;
}

std::size_t LstmCell::gates_bytes() const { return detail::tensor_bytes(*this, "gates"); }
std::size_t LstmCell::output_bytes() const { return detail::tensor_bytes(*this, "output"); }

std::ostream& operator<<(std::ostream& out, const LstmCell& op) { return detail::print(out, op); }

const detail::Signature& GruCell::signature() {
  static const auto* const made = detail::define(detail::gru());
  return *made;
}

std::size_t GruCell::input_gates_bytes() const {
  return detail::tensor_bytes(*this, "input_gates");
}
std::size_t GruCell::output_bytes() const { return detail::tensor_bytes(*this, "output"); }

std::ostream& operator<<(std::ostream& out, const GruCell& op) { return detail::print(out, op); }

}  // namespace kernpick
