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
  static void expect_derivatives(const Op& op, bool training = true) {
    SCOPED_TRACE(testing::PrintToString(op));
    constexpr bool weighted = requires { op.bias_bytes(); };
    Buffer x = random_buffer(op.input_bytes(), 1), w, b;
    if constexpr (weighted) {
      w = random_buffer(op.weights_bytes(), 2);
      b = random_buffer(op.bias_bytes(), 3);
    }
    const Buffer dy = random_buffer(op.output_bytes(), 4), y{context(), dy.bytes()};
    const Buffer dx{context(), x.bytes()}, dw{context(), w.bytes()}, db{context(), b.bytes()};
    const Buffer running{context(), std::vector<float>(200, 0.5F)};
    const auto filled = [&](auto args) {
      if constexpr (requires { args.input; }) args.input = x;
      if constexpr (requires { args.weights; }) args.weights = w;
      if constexpr (requires { args.bias; }) args.bias = b;
      if constexpr (requires { args.output; }) args.output = y;
      if constexpr (requires { args.training; }) args.training = training;
      if constexpr (requires { args.running_mean; }) {
        args.running_mean = running;
        args.running_variance = {running, 400};
      }
      return args;
    };
    auto forward = best_guess<Forward<Op>>(op);
    const auto loss = [&, constant = dy.read()] {
      forward.run(filled(typename Op::ForwardArgs{}));
      return std::inner_product(constant.begin(), constant.end(), y.read().data(), 0.0);
    };
    loss();
    best_guess<Backward<Op>>(op).run(
        filled(typename Op::BackwardArgs{.grad_output = dy, .grad_input = dx}));
    expect_slopes(loss, x, dx);
    if constexpr (weighted) {
      best_guess<BackpropWeights<Op>>(op).run(filled(typename Op::BackpropWeightsArgs{
          .grad_output = dy, .grad_weights = dw, .grad_bias = db}));
      expect_slopes(loss, w, dw);
      expect_slopes(loss, b, db);
    }
  }

  template <class Op>
  static void expect_derivatives_of_two(const Op& op, std::size_t a_bytes, std::size_t b_bytes) {
    Buffer a = random_buffer(a_bytes, 1), b = random_buffer(b_bytes, 2);
    const Buffer dy = random_buffer(op.output_bytes(), 3), y{context(), dy.bytes()},
                 da{context(), a_bytes}, db{context(), b_bytes};
    typename Op::BackwardArgs args{.grad_output = dy, .grad_a = da, .grad_b = db};
    if constexpr (requires { args.a; }) {
      args.a = a;
      args.b = b;
    }
    best_guess<Backward<Op>>(op).run(args);
    auto forward = best_guess<Forward<Op>>(op);
    const auto loss = [&, constant = dy.read()] {
      forward.run({.a = a, .b = b, .output = y});
      return std::inner_product(constant.begin(), constant.end(), y.read().data(), 0.0);
    };
    expect_slopes(loss, a, da);
    expect_slopes(loss, b, db);
  }

  template <class Op>
  static void expect_derivative_of_loss(const Op& op, std::size_t bytes, const Buffer& wanted) {
    Buffer x = random_buffer(bytes, 1);
    const Buffer loss{context(), op.loss_bytes()}, gradient{context(), bytes};
    best_guess<Backward<Op>>(op).run({x, wanted, gradient});
    auto forward = best_guess<Forward<Op>>(op);
    const auto loss_now = [&] {
      forward.run({x, wanted, loss});
      return loss.read()[0];
    };
    expect_slopes(loss_now, x, gradient);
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

TEST_P(Gradients, OfProductsAndSums) {
  const MatMul product{.batch = 2, .m = 3, .n = 4, .k = 5, .transpose_a = true, .heads = 2};
  expect_derivatives_of_two(product, product.a_bytes(), product.b_bytes());
  expect_derivatives_of_two(Add{2, 5}, 40, 40);
}

TEST_P(Gradients, OfNormalisation) {
  expect_derivatives(LayerNorm{3, 17});
  expect_derivatives(BatchNorm{4, 3, {2, 3}});
  expect_derivatives(BatchNorm{4, 3, {2, 3}}, false);
}

TEST_P(Gradients, OfTheLayersWithoutWeights) {
  for (const Activation activation :
       {Activation::tanh, Activation::sigmoid, Activation::elu, Activation::gelu, Activation::silu,
        Activation::relu, Activation::leaky_relu, Activation::scaled_tanh}) {
    expect_derivatives(Activate{2, 4, activation});
  }
  expect_derivatives(MaxPool2d{1, 2, {2, 4}, 2});
  expect_derivatives(AvgPool2d{2, 2, {5, 4}, 3, 1, Size2d{2}});
  expect_derivatives(AvgPool2d{2, 2, 3, 3});
  expect_derivatives(Softmax{.batch = 2, .rows = 3, .size = 4, .scale = 2, .causal = true});
  expect_derivatives(Dropout{2, 9});
}

TEST_P(Gradients, OfTheLosses) {
  expect_derivative_of_loss(SoftmaxCrossEntropy{3, 5}, 60,
                            Buffer{context(), std::array<std::int32_t, 3>{4, 0, 2}});
  expect_derivative_of_loss(SquaredLoss{3, 5}, 60, random_buffer(60, 2));
}

}  // namespace
}  // namespace kernpick::test
