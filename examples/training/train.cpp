#include "training/train.hpp"

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <span>
#include <vector>

namespace training {
namespace {

std::vector<std::size_t> all_indices(const Examples& examples) {
  std::vector<std::size_t> indices(examples.size());
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

std::vector<std::vector<std::size_t>> split(std::span<const std::size_t> indices,
                                            std::size_t batch) {
  std::vector<std::vector<std::size_t>> batches;
  for (std::size_t start = 0; start < indices.size(); start += batch) {
    const auto part = indices.subspan(start, std::min(batch, indices.size() - start));
    batches.emplace_back(part.begin(), part.end());
  }
  return batches;
}

}  // namespace

float learning_rate(std::int64_t batch, double progress) {
  // Smaller batches have noisier gradients, so they take smaller steps.
  const double peak = 0.05 * std::min(1.0, batch / 128.0);
  return peak * (1 - progress);
}

std::vector<std::vector<std::size_t>> shuffled_batches(const Examples& examples, std::int64_t batch,
                                                       Random& random) {
  std::vector<std::size_t> order = all_indices(examples);
  random.shuffle(order);
  return split(order, batch);
}

float train_epoch(Network& network, const Examples& examples, const Epoch& epoch, Random& random,
                  const StepCallback& after_step) {
  const auto batches = shuffled_batches(examples, network.batch(), random);
  const std::int64_t steps = std::ssize(batches);

  network.reset_loss();
  for (std::int64_t step = 0; step < steps; ++step) {
    network.backpropagate(examples.batch(batches[step]));
    network.update(learning_rate(network.batch(), epoch.progress(step, steps)));
    if (after_step) after_step(step + 1, steps);
  }
  return network.mean_loss();
}

double accuracy(Network& network, const Examples& examples) {
  const std::vector<std::size_t> order = all_indices(examples);
  std::int64_t right = 0;
  for (const auto& indices : split(order, network.batch())) {
    const Batch batch = examples.batch(indices);
    const std::vector<std::int32_t> classes = network.classify(batch);
    for (std::int64_t i = 0; i < batch.size(); ++i) right += classes[i] == batch.labels[i] ? 1 : 0;
  }
  return static_cast<double>(right) / examples.size();
}

}  // namespace training
