// Activations, pooling, the loss and the optimiser.
#include <cmath>
#include <limits>

#include "kernels/examine.hpp"

namespace kernpick::test {
namespace {

using Loss = SoftmaxCrossEntropy;

class SmallOps : public Examiner {
 protected:
  SmallOps() { list_thoroughly(); }

  template <class Op, class Given>
  static void examine_both_directions(const Op& op, Given given) {
    examine<Forward<Op>>(op, given);
    examine<Backward<Op>>(op, given);
  }

  template <class Alter>
  static void examine_pooling(Alter alter) {
    for (const MaxPool2d& op :
         {MaxPool2d{3, 5, {14, 15}, 2}, MaxPool2d{2, 3, {11, 9}, 3, 1, Size2d{2}},
          MaxPool2d{2, 2, {7, 13}, {2, 3}, {1, 0}, Size2d{3, 5}},
          MaxPool2d{2, 2, {6, 5}, 3, 1, Size2d{1}}}) {
      examine_both_directions(op, [&](const MaxPool2d& resized) {
        auto input = random_values(resized.input_bytes() / sizeof(float), 1);
        for (float& value : input) value = alter(value);
        return input;
      });
    }
  }

  static Scores scores_for(const Loss& op, float scale) {
    Scores scores{random_values(op.batch * op.classes, 1, scale), {}};
    for (int row = 0; row < op.batch; ++row) scores.labels.push_back(row * 7 % op.classes);
    return scores;
  }
};
INSTANTIATE_TEST_SUITE_P(, SmallOps, testing::Values(Guise::own, Guise::gpu),
                         testing::PrintToStringParamName());

TEST_P(SmallOps, EveryActivation) {
  for (const Activation activation :
       {Activation::none, Activation::relu, Activation::tanh, Activation::sigmoid, Activation::elu,
        Activation{Activation::Kind::elu, 0.5F}, Activation::leaky_relu, Activation::scaled_tanh,
        Activation::gelu, Activation::silu, Activation::gelu_tanh, Activation::relu6,
        Activation::hard_sigmoid, Activation::hard_swish}) {
    examine<Forward<Activate>>(Activate{3, 1031, activation});
    examine<Backward<Activate>>(Activate{3, 1031, activation});
  }
}

TEST_P(SmallOps, AnActivationRunsInPlace) {
  const Activate op{1, 5, Activation::relu};
  for (const std::string& name : usable(candidates<Forward<Activate>>(context(), op))) {
    const Buffer data{context(), std::vector<float>{-1, 2, -3, 4, 5}};
    Fixed<Forward<Activate>>{context(), op, name}.run({.input = data, .output = data});
    EXPECT_THAT(data.read(), testing::ElementsAre(0, 2, 0, 4, 5)) << name;
  }
}

TEST_P(SmallOps, PoolingNeverTakesThePadding) {
  examine_pooling([](float value) { return value - 2; });
}

TEST_P(SmallOps, PoolingTakesTheFirstOfEqualElements) {
  examine_pooling([](float value) { return std::round(value); });
  examine_pooling([](float) { return -std::numeric_limits<float>::infinity(); });
}

TEST_P(SmallOps, PoolingLetsNanWin) {
  examine_pooling([](float value) { return value < -0.9F ? std::nanf("") : value; });
}

TEST_P(SmallOps, ADilatedWindowMayMissEveryPixel) {
  const MaxPool2d op{1, 1, 2, 2, 1, Size2d{1}, 3};
  const Buffer input{context(), std::vector<float>{1, 2, 3, 4}};
  for (const std::string& name : usable(candidates<Forward<MaxPool2d>>(context(), op))) {
    const Buffer output{context(), op.output_bytes()}, grad_input{context(), input.read()};
    Fixed<Forward<MaxPool2d>>{context(), op, name}.run({input, output});
    EXPECT_THAT(output.read(), testing::ElementsAre(-std::numeric_limits<float>::infinity()));
    Fixed<Backward<MaxPool2d>>{context(), op, name}.run({output, input, grad_input});
    EXPECT_THAT(grad_input.read(), testing::Each(0)) << name;
  }
}

TEST_P(SmallOps, TheMeanOfMoreOnesThanAFloatCanCount) {
  const AvgPool2d op{1, 1, {1, 20'000'000}, {1, 20'000'000}};
  const Buffer ones{context(), std::vector<float>(20'000'000, 1)}, mean{context(), sizeof(float)};
  for (const std::string& name : usable(candidates<Forward<AvgPool2d>>(context(), op))) {
    Fixed<Forward<AvgPool2d>>{context(), op, name}.run({ones, mean});
    EXPECT_FLOAT_EQ(mean.read()[0], 1) << name;
  }
}

TEST_P(SmallOps, CrossEntropyNeedsNoScratch) {
  target().scratch_limit = 0;
  examine_both_directions(Loss{30, 10}, [](const Loss& op) { return scores_for(op, 4); });
  EXPECT_THAT(usable(candidates<Backward<Loss>>(context(), Loss{30, 10})),
              testing::Contains("reference"));
}

TEST_P(SmallOps, CrossEntropy) {
  for (const Loss& op : {Loss{1, 1}, Loss{300, 10}, Loss{5, 1003}, Loss{9000, 2}, Loss{2, 9001}}) {
    examine_both_directions(op, [](const Loss& resized) { return scores_for(resized, 4); });
  }
}

TEST_P(SmallOps, CrossEntropyOfHugeLogits) {
  examine_both_directions(Loss{9, 10}, [](const Loss& op) { return scores_for(op, 1e30F); });
  examine_both_directions(Loss{9, 10}, [](const Loss& op) {
    Scores scores = scores_for(op, 4);
    for (float& logit : scores.logits) logit += 1e5F;
    return scores;
  });
}

TEST_P(SmallOps, ABadLabelMakesTheLossAndItsRowNan) {
  for (const std::int32_t label : {-1, 10, 1 << 30}) {
    examine_both_directions(Loss{6, 10}, [&](const Loss& op) {
      Scores scores = scores_for(op, 4);
      scores.labels[1] = label;
      return scores;
    });
  }
}

TEST_P(SmallOps, SgdSteps) {
  for (const Sgd& op : {Sgd{1}, Sgd{4099, 0, 0.1F}, Sgd{4099, 0.9F, 0.1F}})
    examine<Forward<Sgd>>(op);
}

}  // namespace
}  // namespace kernpick::test
