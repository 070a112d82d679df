// Trains a tall thin network, 50-50-11-2 with ELU, on a million generated rows.
#include <algorithm>
#include <stdexcept>
#include <string>
#include <vector>

#include "training/program.hpp"
#include "training/random.hpp"

namespace {

constexpr std::int64_t features = 50;

// Features of variance 1. The class depends on a product of two of them, so no line divides it.
class Rows final : public training::Examples {
 public:
  Rows(std::int64_t count, std::uint64_t seed) : values_(count * features) {
    training::Random random{seed};
    for (float& value : values_) value = random.uniform(1.7320508F);
  }

  [[nodiscard]] std::int64_t size() const override { return std::ssize(values_) / features; }

  [[nodiscard]] training::Batch batch(std::span<const std::size_t> indices) const override {
    training::Batch batch;
    batch.inputs.reserve(indices.size() * features);
    for (const std::size_t index : indices) {
      const float* row = &values_[index * features];
      batch.inputs.insert(batch.inputs.end(), row, row + features);
      batch.labels.push_back(row[0] * row[1] + row[2] - row[3] / 2 > 0);
    }
    return batch;
  }

 private:
  std::vector<float> values_;
};

void train_on_rows(const training::Settings& settings) {
  const training::Architecture architecture =
      training::make_architecture(settings.net, {.channels = features},
                                  std::min(settings.batch, settings.rows), settings.storage);
  if (architecture.output.elements() < 2)
    throw std::runtime_error{"the network has one output, and there are two classes"};
  training::print_line("data     " + std::to_string(settings.rows) + " generated rows");
  training::Trainer{}.train(settings, architecture, Rows{settings.rows, 1}, Rows{10'000, 2});
}

}  // namespace

int main(int argc, char** argv) {
  return training::run_program(
      argc, argv, "Trains a tall thin network on kernels that kernpick picks for this device.",
      {.net = "50n-elu-11n-elu-2n", .batch = 1000, .rows = 1'000'000}, train_on_rows);
}
