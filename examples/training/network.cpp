#include "training/network.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>

namespace training {
namespace {

namespace kp = kernpick;

constexpr float momentum = 0.9F;

// Where one layer finds its data.
struct Tensors {
  kp::Memory input{};
  kp::Memory output{};
  kp::Memory grad_input{};  // null if no earlier layer has anything to learn
  kp::Memory grad_output{};
  kp::Memory parameters{};
  kp::Memory gradients{};
};

// A layer's bias follows its weights.
template <Weighted Op>
kp::Memory bias_of(const Op& op, const kp::Memory& weights) {
  return {weights.mem, weights.offset + op.weights_bytes()};
}

template <class Op>
void add_forward(Pass& pass, const Op& op, const Tensors& tensors) {
  typename Op::ForwardArgs args{.input = tensors.input, .output = tensors.output};
  if constexpr (Weighted<Op>) {
    args.weights = tensors.parameters;
    args.bias = bias_of(op, tensors.parameters);
  }
  pass.add<kp::Forward<Op>>(op, args);
}

template <class Op>
void add_backward(Pass& pass, const Op& op, const Tensors& tensors) {
  if constexpr (Weighted<Op>) {
    pass.add<kp::BackpropWeights<Op>>(op, {.input = tensors.input,
                                           .grad_output = tensors.grad_output,
                                           .grad_weights = tensors.gradients,
                                           .grad_bias = bias_of(op, tensors.gradients),
                                           .output = tensors.output});
  }
  if (tensors.grad_input.mem == nullptr) return;

  // Each operation differentiates from its own choice of the forward tensors.
  typename Op::BackwardArgs args{.grad_output = tensors.grad_output,
                                 .grad_input = tensors.grad_input};
  if constexpr (requires { args.weights; }) args.weights = tensors.parameters;
  if constexpr (requires { args.input; }) args.input = tensors.input;
  if constexpr (requires { args.output; }) args.output = tensors.output;
  pass.add<kp::Backward<Op>>(op, args);
}

// LeCun's initialisation: weights of variance 1 / fan_in. The bias stays zero.
template <Weighted Op>
std::vector<float> initial_weights(const Op& op, Random& random) {
  const std::size_t fan_in = op.weights_bytes() / op.bias_bytes();
  const float bound = std::sqrt(3 / static_cast<float>(fan_in));
  std::vector<float> weights(op.weights_bytes() / sizeof(float));
  for (float& weight : weights) weight = random.uniform(bound);
  return weights;
}

}  // namespace

Network::Network(const kp::Context& context, const Architecture& architecture, Random& random)
    : criterion_{.batch = architecture.batch, .classes = architecture.output.elements()},
      optimiser_{.size = parameter_count(architecture), .momentum = momentum},
      parameters_(context, optimiser_.weights_bytes()),
      gradients_(context, optimiser_.weights_bytes()),
      velocity_(context, optimiser_.weights_bytes()),
      input_(context, architecture.batch * architecture.input.elements() * sizeof(float)),
      labels_(context, criterion_.labels_bytes()),
      loss_sum_(context, criterion_.loss_bytes()),
      forward_(context),
      loss_(context, criterion_),
      backward_(context),
      sgd_(context, optimiser_) {
  connect(context, architecture, random);
}

void Network::connect(const kp::Context& context, const Architecture& architecture,
                      Random& random) {
  const std::vector<Layer>& layers = architecture.layers;
  std::vector<Tensors> tensors;
  std::size_t offset = 0;  // of the next layer's parameters
  for (const Layer& layer : layers) {
    const std::size_t bytes = std::visit([](const auto& op) { return op.output_bytes(); }, layer);
    tensors.push_back({.input = tensors.empty() ? input_ : tensors.back().output,
                       .output = outputs_.emplace_back(context, bytes),
                       .grad_input = offset == 0 ? kp::Memory{} : tensors.back().grad_output,
                       .grad_output = grad_outputs_.emplace_back(context, bytes),
                       .parameters = {parameters_, offset},
                       .gradients = {gradients_, offset}});
    std::visit(
        [&]<class Op>(const Op& op) {
          if constexpr (Weighted<Op>) parameters_.write(initial_weights(op, random), offset);
          add_forward(forward_, op, tensors.back());
        },
        layer);
    offset += parameter_count(layer) * sizeof(float);
  }

  backward_.add<kp::Backward<kp::SoftmaxCrossEntropy>>(
      criterion_,
      {.logits = outputs_.back(), .labels = labels_, .grad_logits = grad_outputs_.back()});
  for (std::size_t i = layers.size(); i-- > 0;) {
    std::visit([&](const auto& op) { add_backward(backward_, op, tensors[i]); }, layers[i]);
  }
}

void Network::backpropagate(const Batch& batch) {
  input_.write(batch.inputs);
  labels_.write(batch.labels);
  forward_.run(batch.size());
  loss_.run({.logits = outputs_.back(),
             .labels = labels_,
             .loss = loss_sum_,
             .batch = batch.size(),
             .accumulate = batches_in_loss_ > 0});
  ++batches_in_loss_;
  backward_.run(batch.size());
}

void Network::update(float learning_rate) {
  sgd_.run({.grad_weights = gradients_,
            .weights = parameters_,
            .velocity = velocity_,
            .learning_rate = learning_rate});
}

float Network::mean_loss() const {
  return loss_sum_.read().front() / static_cast<float>(batches_in_loss_);
}

std::vector<std::int32_t> Network::classify(const Batch& batch) {
  input_.write(batch.inputs);
  forward_.run(batch.size());
  std::vector<float> logits(batch.size() * criterion_.classes);
  outputs_.back().read(logits);

  std::vector<std::int32_t> classes;
  for (auto row = logits.begin(); row != logits.end(); row += criterion_.classes) {
    classes.push_back(std::max_element(row, row + criterion_.classes) - row);
  }
  return classes;
}

std::vector<kp::Report> Network::reports() const {
  std::vector<kp::Report> reports;
  forward_.append_reports(reports);
  reports.push_back(loss_.report());
  backward_.append_reports(reports);
  reports.push_back(sgd_.report());
  return reports;
}

}  // namespace training
