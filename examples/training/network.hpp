#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include <kernpick/kernpick.hpp>

#include "training/architecture.hpp"
#include "training/batch.hpp"
#include "training/loss_scaler.hpp"
#include "training/pass.hpp"
#include "training/random.hpp"

namespace training {

// A classifier on the device: a chain of layers, softmax with cross-entropy, and SGD with momentum.
// A batch may be smaller than the architecture's.
class Network {
 public:
  Network(const kernpick::Context& context, const Architecture& architecture, Random& random);

  [[nodiscard]] std::int64_t batch() const { return criterion_.batch; }

  // Uploads the batch, and enqueues the work that gives its loss and the gradients.
  void backpropagate(const Batch& batch);

  // Enqueues one SGD step along the last gradients.
  void update(float learning_rate);

  // The mean of the batches' losses since reset_loss(). Waits for the device.
  [[nodiscard]] float mean_loss() const;
  void reset_loss() { batches_in_loss_ = 0; }

  // The likeliest class of each example.
  [[nodiscard]] std::vector<std::int32_t> classify(const Batch& batch);

  // Each layer's weights and then its bias, in one flat buffer; and their gradients likewise.
  [[nodiscard]] kernpick::Buffer& parameters() { return parameters_; }
  [[nodiscard]] kernpick::Buffer& gradients() { return gradients_; }

  // One for each call of a training step, in order; then those of loss scaling.
  [[nodiscard]] std::vector<kernpick::Report> reports() const;

 private:
  void connect(const kernpick::Context& context, const Architecture& architecture, Random& random);

  kernpick::SoftmaxCrossEntropy criterion_;
  kernpick::Sgd optimiser_;

  kernpick::Buffer parameters_;
  kernpick::Buffer gradients_;
  kernpick::Buffer velocity_;
  kernpick::Buffer input_;
  kernpick::Buffer labels_;
  kernpick::Buffer loss_sum_;
  std::int64_t batches_in_loss_ = 0;
  std::vector<kernpick::Buffer> outputs_;  // of each layer
  std::vector<kernpick::Buffer> grad_outputs_;
  std::vector<kernpick::Buffer> running_;  // of each batch normalisation

  Pass forward_;
  kernpick::Auto<kernpick::Forward<kernpick::SoftmaxCrossEntropy>> loss_;
  Pass backward_;
  kernpick::Auto<kernpick::Forward<kernpick::Sgd>> sgd_;
  std::optional<LossScaler> scaler_;  // for float16
};

}  // namespace training
