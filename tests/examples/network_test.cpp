#include "training/network.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "idx_folder.hpp"
#include "training/dataset.hpp"
#include "training/train.hpp"

namespace training {
namespace {

namespace kp = kernpick;
using testing::StartsWith;

// With no search the picks are the same each time. One context, so that programs are built once.
class Training : public testing::Test {
 protected:
  static void SetUpTestSuite() {
    context =
        std::make_unique<kp::Context>(kp::Options{.cache = "off", .search = kp::Search::none});
  }
  static void TearDownTestSuite() { context.reset(); }

  Network make_network(std::string_view notation, std::int64_t batch, Random& random) const {
    return {*context, make_architecture(notation, {.image = data.train.image}, batch), random};
  }

  struct Run {
    std::vector<float> losses{};
    std::vector<float> parameters{};
    double accuracy = 0;
  };

  [[nodiscard]] Run run(std::uint64_t seed) const {
    Random random{seed};
    Network network = make_network("4c3z-relu-mp2-12n-tanh-4n", 16, random);
    Run result;
    for (Epoch epoch{.count = 12}; epoch.index < epoch.count; ++epoch.index) {
      result.losses.push_back(train_epoch(network, data.train, epoch, random));
    }
    result.parameters = network.parameters().read();
    result.accuracy = accuracy(network, data.test);
    return result;
  }

  static inline std::unique_ptr<kp::Context> context;
  const Dataset data = read_dataset(IdxFolder{}.path());
  const Batch three_images = data.train.batch(std::vector<std::size_t>{0, 1, 2});
};

float loss_of(Network& network, const Batch& batch) {
  network.reset_loss();
  network.backpropagate(batch);
  return network.mean_loss();
}

void expect_true_gradients(Network network, const Batch& batch) {
  network.backpropagate(batch);
  const std::vector<float> gradients = network.gradients().read();
  const std::vector<float> parameters = network.parameters().read();

  constexpr float step = 1e-3F;
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    const auto loss_at = [&](float change) {
      std::vector<float> changed = parameters;
      changed[i] += change;
      network.parameters().write(changed);
      return loss_of(network, batch);
    };
    const float slope = (loss_at(step) - loss_at(-step)) / (2 * step);
    EXPECT_NEAR(gradients[i], slope, 5e-4 + 1e-2 * std::abs(slope)) << "parameter " << i;
  }
  EXPECT_GT(std::ranges::max(gradients), 0.05);
}

// Every kind of layer, with fused and free activations, on a batch that is short.
TEST_F(Training, GradientsAgreeWithFiniteDifferences) {
  Random random{1};
  expect_true_gradients(make_network("2c3z-tanh-mp2-elu-3c2-tanh-5n-tanh-4n", 4, random),
                        three_images);
  expect_true_gradients(
      make_network("bn-2c3z-fork-fork-bn-tanh-2c3z-add-bn-add-tanh-gap-4n", 4, random),
      three_images);
}

TEST_F(Training, AShortBatchLeavesOutWhatTheLastOneLeftBehind) {
  Random random{1};
  Network exact = make_network("4n", 3, random);
  Network roomy = make_network("4n", 5, random);
  roomy.parameters().write(exact.parameters().read());
  roomy.backpropagate(data.train.batch(std::vector<std::size_t>{9, 8, 7, 6, 5}));

  EXPECT_NEAR(loss_of(roomy, three_images), loss_of(exact, three_images), 1e-5);
  EXPECT_THAT(roomy.gradients().read(),
              testing::Pointwise(testing::FloatNear(1e-5), exact.gradients().read()));
}

TEST_F(Training, TheLossIsTheMeanOverBatches) {
  Random random{1};
  Network network = make_network("4n", 3, random);
  const Batch other = data.train.batch(std::vector<std::size_t>{7});
  const float first = loss_of(network, three_images);
  const float second = loss_of(network, other);
  network.backpropagate(three_images);
  EXPECT_FLOAT_EQ(network.mean_loss(), (first + second) / 2);
}

TEST_F(Training, NoGradientFlowsPastTheFirstWeights) {
  Random random{1};
  std::vector<std::string> calls;
  for (const kp::Report& report : make_network("mp2-2c3-4n", 3, random).reports()) {
    calls.push_back(report.problem);
  }
  EXPECT_THAT(calls, testing::ElementsAre(
                         StartsWith("forward max_pool2d"), StartsWith("forward conv2d"),
                         StartsWith("forward dense"), StartsWith("forward softmax"),
                         StartsWith("backward softmax"), StartsWith("backprop_weights dense"),
                         StartsWith("backward dense"), StartsWith("backprop_weights conv2d"),
                         StartsWith("forward sgd")));
}

TEST_F(Training, LowersTheLossAndLearnsTheClasses) {
  const Run result = run(1);
  EXPECT_LT(result.losses.back(), result.losses.front() / 2);
  EXPECT_GT(result.accuracy, 0.9);
}

TEST_F(Training, RepeatsBitForBitFromTheSameSeed) {
  const Run first = run(7);
  const Run again = run(7);
  EXPECT_EQ(first.losses, again.losses);
  EXPECT_EQ(first.parameters, again.parameters);
  EXPECT_NE(first.losses, run(8).losses);
}

TEST(LearningRate, FallsToZeroAndIsSmallerForSmallBatches) {
  EXPECT_FLOAT_EQ(learning_rate(128, 0.5), learning_rate(128, 0) / 2);
  EXPECT_EQ(learning_rate(128, 1), 0);
  EXPECT_FLOAT_EQ(learning_rate(32, 0), learning_rate(128, 0) / 4);
  EXPECT_EQ(learning_rate(4096, 0), learning_rate(128, 0));
}

TEST(Random, FollowsTheStandardEngine) {
  // The C++ standard gives mt19937_64's 10,000th number from its default seed.
  Random random{std::mt19937_64::default_seed};
  for (int i = 1; i < 10'000; ++i) random.uniform(1);
  EXPECT_NEAR(random.uniform(3), 3 * (9981545732273789042.0 / 0x1p63 - 1), 1e-6);
}

TEST(Random, ShufflesWithoutLosingAnItem) {
  std::vector<std::size_t> ordered(100);
  std::iota(ordered.begin(), ordered.end(), 0);
  std::vector<std::size_t> shuffled = ordered;
  Random{1}.shuffle(shuffled);
  EXPECT_NE(shuffled, ordered);
  EXPECT_TRUE(std::ranges::is_permutation(shuffled, ordered));
}

}  // namespace
}  // namespace training
