#include "training/network.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>

#include "training/wiring.hpp"

namespace training {
namespace {

namespace kp = kernpick;

constexpr float momentum = 0.9F;

// LeCun's initialisation: weights of variance 1 / fan_in. The bias stays zero.
template <Weighted Op>
std::vector<float> initial_weights(const Op& op, Random& random) {
  const std::size_t fan_in = op.weights_bytes() / op.bias_bytes();
  const float bound = std::sqrt(3 / static_cast<float>(fan_in));
  std::vector<float> weights(op.weights_bytes() / sizeof(float));
  for (float& weight : weights) weight = random.uniform(bound);
  return weights;
}

std::vector<float> initial_weights(const kp::BatchNorm& op, Random& /*random*/) {
  std::vector<float> ones(op.channels, 1);
  return ones;
}

// Means of 0, then variances of 1.
std::vector<float> initial_statistics(const kp::BatchNorm& op) {
  std::vector<float> statistics(op.channels, 0);
  statistics.resize(2 * op.channels, 1);
  return statistics;
}

}  // namespace

Network::Network(const kp::Context& context, const Architecture& architecture, Random& random)
    : criterion_{.batch = architecture.batch,
                 .classes = architecture.output.elements(),
                 .type = architecture.storage.type,
                 .loss_scaling = architecture.storage.type == kp::DataType::float16},
      optimiser_{.size = parameter_count(architecture),
                 .momentum = momentum,
                 .loss_scaling = criterion_.loss_scaling},
      parameters_(context, optimiser_.weights_bytes()),
      gradients_(context, optimiser_.weights_bytes()),
      velocity_(context, optimiser_.weights_bytes()),
      input_(context, architecture.batch * architecture.input.elements() *
                          kp::element_bytes(criterion_.type)),
      labels_(context, criterion_.labels_bytes()),
      loss_sum_(context, criterion_.loss_bytes()),
      forward_(context),
      loss_(context, criterion_),
      backward_(context),
      sgd_(context, optimiser_) {
  if (criterion_.loss_scaling) scaler_.emplace(context, optimiser_.size);
  connect(context, architecture, random);
}

void Network::connect(const kp::Context& context, const Architecture& architecture,
                      Random& random) {
  const std::vector<Layer>& layers = architecture.layers;
  std::vector<Link> links(layers.size() + 1, {.value = input_});  // each layer's input
  std::vector<Wiring> wirings;
  std::size_t offset = 0;  // of the next layer's parameters
  for (std::size_t i = 0; i < layers.size(); ++i) {
    Wiring& wiring = wirings.emplace_back(Wiring{.input = &links[i],
                                                 .output = &links[i + 1],
                                                 .parameters = {parameters_, offset},
                                                 .gradients = {gradients_, offset}});
    if (architecture.shortcuts.contains(i)) wiring.shortcut = &links[architecture.shortcuts.at(i)];
    if (const auto* norm = std::get_if<kp::BatchNorm>(&layers[i]))
      wiring.running = running_.emplace_back(context, initial_statistics(*norm));
    std::visit(
        [&]<class Op>(const Op& op) {
          if constexpr (Weighted<Op>) parameters_.write(initial_weights(op, random), offset);
          offset += parameter_count(op) * sizeof(float);
          wiring.output->value = outputs_.emplace_back(context, op.output_bytes());
          wiring.output->gradient =
              grad_outputs_.emplace_back(context, offset > 0 ? op.output_bytes() : 0);
        },
        layers[i]);
    add_forward(forward_, layers[i], wiring);
  }

  backward_.add<kp::Backward<kp::SoftmaxCrossEntropy>>(
      criterion_, {.logits = outputs_.back(),
                   .labels = labels_,
                   .grad_logits = grad_outputs_.back(),
                   .loss_scale = scaler_ ? scaler_->scale() : kp::Memory{}});
  for (std::size_t i = layers.size(); i-- > 0;) add_backward(backward_, layers[i], wirings[i]);
}

void Network::backpropagate(const Batch& batch) {
  input_.write(kp::encode(batch.inputs, criterion_.type));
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
  const kp::Sgd::ForwardArgs args{.grad_weights = gradients_,
                                  .weights = parameters_,
                                  .velocity = velocity_,
                                  .learning_rate = learning_rate};
  scaler_ ? scaler_->step(sgd_, args) : sgd_.run(args);
}

float Network::mean_loss() const {
  return loss_sum_.read().front() / static_cast<float>(batches_in_loss_);
}

std::vector<std::int32_t> Network::classify(const Batch& batch) {
  input_.write(kp::encode(batch.inputs, criterion_.type));
  forward_.run(batch.size(), /*training=*/false);
  std::vector<std::byte> bytes(batch.size() * criterion_.classes *
                               kp::element_bytes(criterion_.type));
  outputs_.back().read(bytes);
  const std::vector<float> logits = kp::decode(bytes, criterion_.type);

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
  if (scaler_) std::ranges::copy(scaler_->reports(), std::back_inserter(reports));
  return reports;
}

}  // namespace training
