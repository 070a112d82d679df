#include "training/wiring.hpp"

#include <utility>

namespace training {
namespace {

namespace kp = kernpick;

template <Weighted Op>
kp::Memory second_half(const Op& op, const kp::Memory& first) {
  return {first.mem, first.offset + op.weights_bytes()};
}

template <class Op>
void forward(Pass& pass, const Op& op, const Wiring& at) {
  typename Op::ForwardArgs args{.input = at.input->value, .output = at.output->value};
  if constexpr (Weighted<Op>) {
    args.weights = at.parameters;
    args.bias = second_half(op, at.parameters);
  }
  if constexpr (requires { args.running_mean; }) {
    args.running_mean = at.running;
    args.running_variance = second_half(op, at.running);
  }
  pass.add<kp::Forward<Op>>(op, args);
}

void forward(Pass& pass, const kp::Add& op, const Wiring& at) {
  pass.add<kp::Forward<kp::Add>>(
      op, {.a = at.input->value, .b = at.shortcut->value, .output = at.output->value});
}

// Each operation differentiates from its own choice of the forward tensors.
template <class Args>
Args gradient_args(const Wiring& at) {
  Args args{.grad_output = at.output->gradient};
  if constexpr (requires { args.weights; }) args.weights = at.parameters;
  if constexpr (requires { args.input; }) args.input = at.input->value;
  if constexpr (requires { args.output; }) args.output = at.output->value;
  return args;
}

template <class Op>
void backward(Pass& pass, const Op& op, const Wiring& at) {
  // Where two layers read a tensor, the second gradient is added to the first.
  const bool accumulate = std::exchange(at.input->has_gradient, true);
  const bool wanted = at.input->gradient.mem != nullptr;
  auto args = gradient_args<typename Op::BackwardArgs>(at);
  if constexpr (Weighted<Op>) {
    const auto with_weights = [&](auto given) {
      given.grad_weights = at.gradients;
      given.grad_bias = second_half(op, at.gradients);
      return given;
    };
    bool in_the_same_pass = false;
    if constexpr (requires { args.grad_weights; }) {
      in_the_same_pass = wanted && !accumulate;
      if (in_the_same_pass) args = with_weights(args);
    }
    if (!in_the_same_pass) {
      pass.add<kp::BackpropWeights<Op>>(
          op, with_weights(gradient_args<typename Op::BackpropWeightsArgs>(at)));
    }
  }
  args.grad_input = at.input->gradient;
  args.accumulate = accumulate;
  if (wanted) pass.add<kp::Backward<Op>>(op, args);
}

void backward(Pass& pass, const kp::Add& op, const Wiring& at) {
  for (Link* link : {at.input, at.shortcut}) {
    if (link->gradient.mem == nullptr) continue;
    pass.add<kp::Backward<kp::Add>>(op, {.grad_output = at.output->gradient,
                                         .grad_a = link->gradient,
                                         .accumulate = std::exchange(link->has_gradient, true)});
  }
}

}  // namespace

void add_forward(Pass& pass, const Layer& layer, const Wiring& wiring) {
  std::visit([&](const auto& op) { forward(pass, op, wiring); }, layer);
}

void add_backward(Pass& pass, const Layer& layer, const Wiring& wiring) {
  std::visit([&](const auto& op) { backward(pass, op, wiring); }, layer);
}

}  // namespace training
