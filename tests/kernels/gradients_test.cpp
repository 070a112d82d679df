// The gradient calls against finite differences of the forward call, with no host reference.
#include <numeric>

#include "kernels/examine.hpp"

namespace kernpick::test {
namespace {

class Gradients : public Examiner {
 protected:
  template <class Interface, class Op>
  static Fixed<Interface> best_guess(const Op& op) {
    return {context(), op, usable(candidates<Interface>(context(), op)).front()};
  }

  static Buffer random_buffer(std::size_t bytes, unsigned seed) {
    return {context(), random_values(bytes / sizeof(float), seed, 0.5F)};
  }

  static void expect_slopes(const std::function<double()>& loss, Buffer& tensor,
                            const Buffer& gradient) {
    constexpr float step = 0.01F;
    const std::vector<float> values = tensor.read();
    const std::vector<float> slopes = gradient.read();
    for (std::size_t at = 0; at < values.size(); at += 1 + values.size() / 20) {
      const auto loss_with = [&](float value) {
        tensor.write(std::array{value}, at * sizeof(float));
        return loss();
      };
      EXPECT_NEAR(slopes[at],
                  (loss_with(values[at] + step) - loss_with(values[at] - step)) / (2 * step), 1e-3)
          << "element " << at;
      tensor.write(values);
    }
  }

  // The loss is the dot product of the output and a constant, which is thus its gradient.
  template <class Op>
  static void expect_derivatives(const Op& op) {
    Buffer x = random_buffer(op.input_bytes(), 1), w = random_buffer(op.weights_bytes(), 2),
           b = random_buffer(op.bias_bytes(), 3);
    const Buffer dy = random_buffer(op.output_bytes(), 4), y{context(), dy.bytes()};
    const Buffer dx{context(), x.bytes()}, dw{context(), w.bytes()}, db{context(), b.bytes()};
    auto forward = best_guess<Forward<Op>>(op);
    const auto loss = [&, constant = dy.read()] {
      forward.run({.input = x, .weights = w, .bias = b, .output = y});
      return std::inner_product(constant.begin(), constant.end(), y.read().data(), 0.0);
    };
    loss();
    best_guess<Backward<Op>>(op).run({dy, w, dx, y});
    best_guess<BackpropWeights<Op>>(op).run({x, dy, dw, db, y});
    expect_slopes(loss, x, dx);
    expect_slopes(loss, w, dw);
    expect_slopes(loss, b, db);
  }
};
INSTANTIATE_TEST_SUITE_P(, Gradients, testing::Values(Guise::own),
                         testing::PrintToStringParamName());

TEST_P(Gradients, OfAConvolution) {
  expect_derivatives(Conv2d{.batch = 2,
                            .in_channels = 4,
                            .out_channels = 6,
                            .input = {7, 8},
                            .filter = 3,
                            .padding = 1,
                            .stride = {2, 1},
                            .dilation = {1, 2},
                            .groups = 2,
                            .bias = true,
                            .activation = Activation::tanh});
}

TEST_P(Gradients, OfATransposedConvolution) {
  expect_derivatives(ConvTranspose2d{.batch = 2,
                                     .in_channels = 4,
                                     .out_channels = 3,
                                     .input = {3, 4},
                                     .filter = 3,
                                     .stride = 2,
                                     .bias = true,
                                     .activation = Activation::sigmoid});
}

TEST_P(Gradients, OfADenseLayer) {
  expect_derivatives(Dense{5, 13, 7, true, Activation::scaled_tanh});
}

TEST_P(Gradients, OfTheLoss) {
  const SoftmaxCrossEntropy op{.batch = 3, .classes = 5};
  Buffer logits = random_buffer(op.logits_bytes(), 1);
  const Buffer labels{context(), std::array<std::int32_t, 3>{4, 0, 2}};
  const Buffer loss{context(), op.loss_bytes()}, gradient{context(), op.logits_bytes()};
  best_guess<Backward<SoftmaxCrossEntropy>>(op).run({logits, labels, gradient});
  auto forward = best_guess<Forward<SoftmaxCrossEntropy>>(op);
  const auto loss_now = [&] {
    forward.run({logits, labels, loss});
    return loss.read()[0];
  };
  expect_slopes(loss_now, logits, gradient);
}

}  // namespace
}  // namespace kernpick::test
