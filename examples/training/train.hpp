// The training loop. It prints nothing.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "training/batch.hpp"
#include "training/network.hpp"
#include "training/random.hpp"

namespace training {

struct Epoch {
  std::int64_t index = 0;  // from 0
  std::int64_t count = 1;  // in the whole run

  // Of the whole run, from 0 to 1, before one of this epoch's steps.
  [[nodiscard]] double progress(std::int64_t step, std::int64_t steps) const {
    return (index + static_cast<double>(step) / steps) / count;
  }
};

// Called once step `done` (from 1) of an epoch's `steps` is enqueued.
using StepCallback = std::function<void(std::int64_t done, std::int64_t steps)>;

// The rate falls in a straight line from its peak to zero as `progress` goes from 0 to 1.
[[nodiscard]] float learning_rate(std::int64_t batch, double progress);

// Every example's index once, in a new order. The last batch may be short.
[[nodiscard]] std::vector<std::vector<std::size_t>> shuffled_batches(const Examples& examples,
                                                                     std::int64_t batch,
                                                                     Random& random);

// Shows the network every example once, in a new order. Returns the mean of the batches' losses.
float train_epoch(Network& network, const Examples& examples, const Epoch& epoch, Random& random,
                  const StepCallback& after_step = {});

// The share of the examples that the network classifies rightly.
[[nodiscard]] double accuracy(Network& network, const Examples& examples);

}  // namespace training
