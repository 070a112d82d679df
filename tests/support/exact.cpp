#include "support/exact.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

namespace kernpick::test {
namespace {

using Index = std::int64_t;
using Kind = Activation::Kind;

constexpr Tolerance few_roundings{2e-6, 2e-6};

// For each window, the index of the element that it takes.
std::vector<Index> winners(const MaxPool2d& op, const std::vector<float>& input) {
  const Size2d windows = op.output_size();
  const Size2d stride = op.stride.value_or(op.window);
  std::vector<Index> found(op.output_bytes() / sizeof(float), -1);
  for (Index at = 0; at < std::ssize(found); ++at) {
    const Index plane = at / windows.width / windows.height;
    const Index top = at / windows.width % windows.height * stride.height - op.padding.height;
    const Index left = at % windows.width * stride.width - op.padding.width;
    const Index bottom = std::min(top + op.window.height, op.input.height);
    const Index right = std::min(left + op.window.width, op.input.width);
    for (Index y = std::max<Index>(top, 0); y < bottom; ++y) {
      for (Index x = std::max<Index>(left, 0); x < right; ++x) {
        const Index i = (plane * op.input.height + y) * op.input.width + x;
        if (found[at] < 0 || input[i] > input[found[at]] || std::isnan(input[i])) found[at] = i;
      }
    }
  }
  return found;
}

// A row whose label is out of range is all NaN.
std::vector<double> log_softmax(const SoftmaxCrossEntropy& op, const Scores& scores, Index row) {
  const auto logits = std::span{scores.logits}.subspan(row * op.classes, op.classes);
  const double largest = std::ranges::max(logits);
  double sum = scores.labels[row] >= 0 && scores.labels[row] < op.classes ? 0 : std::nan("");
  for (const float logit : logits) sum += std::exp(logit - largest);
  std::vector<double> result;
  for (const float logit : logits) result.push_back(logit - largest - std::log(sum));
  return result;
}

template <class Args>
Example<Args> reading(const Scores& scores) {
  Operand labels;
  for (const auto label : scores.labels) labels.values.push_back(std::bit_cast<float>(label));
  Example<Args> example;
  example.add(&Args::logits, {scores.logits});
  example.add(&Args::labels, labels);
  return example;
}

}  // namespace

double activated(const Activation& activation, double x) {
  const auto [kind, alpha, beta] = activation;
  switch (kind) {
    case Kind::relu:
      return std::max(x, 0.0);
    case Kind::tanh:
      return std::tanh(x);
    case Kind::sigmoid:
      return 1 / (1 + std::exp(-x));
    case Kind::elu:
      return x > 0 ? x : alpha * std::expm1(x);
    case Kind::leaky_relu:
      return x > 0 ? x : alpha * x;
    case Kind::scaled_tanh:
      return alpha * std::tanh(beta * x);
    case Kind::gelu:
      return x * std::erfc(-x / std::numbers::sqrt2) / 2;
    case Kind::gelu_tanh:
      return x * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x))) / 2;
    case Kind::relu6:
      return std::clamp(x, 0.0, 6.0);
    case Kind::silu:
      return x / (1 + std::exp(-x));
    case Kind::hard_sigmoid:
      return std::clamp(x / 6 + 0.5, 0.0, 1.0);
    case Kind::hard_swish:
      return x * std::clamp(x / 6 + 0.5, 0.0, 1.0);
    default:
      return x;
  }
}

// Numerical, so that it shares no formula with the kernels. The step stops short of a kink at 0.
double slope(const Activation& activation, double x) {
  const double step = x == 0 ? 1e-6 : std::min(1e-6, std::abs(x));
  return (activated(activation, x + step) - activated(activation, x - step)) / (2 * step);
}

Tolerance sum_tolerance(std::int64_t terms, Precision precision, DataType type) {
  return {(type != DataType::float32      ? 1e-3
           : precision == Precision::tf32 ? 5e-3
                                          : 1e-4) *
          std::sqrt(terms) / 3};
}

Example<MatMul::ForwardArgs> forward_example(const MatMul& op, Precision precision) {
  using Args = MatMul::ForwardArgs;
  const auto a = rounded(random_values(op.batch * op.m * op.k, 1), op.type);
  const auto b = rounded(random_values(op.batch * op.k * op.n, 2), op.type);
  std::vector<double> output(op.batch * op.m * op.n);
  for (Index at = 0; at < std::ssize(output); ++at) {
    const Index matrix = at / op.n / op.m, i = at / op.n % op.m, j = at % op.n;
    for (Index k = 0; k < op.k; ++k) {
      const double left = a[matrix * op.m * op.k + (op.transpose_a ? k * op.m + i : i * op.k + k)];
      output[at] += left * b[matrix * op.k * op.n + (op.transpose_b ? j * op.k + k : k * op.n + j)];
    }
  }
  return {{},
          {&Args::a, &Args::b, &Args::output},
          {{.values = a, .type = op.type},
           {.values = b, .type = op.type},
           {{}, output, sum_tolerance(op.k, precision, op.type), op.type}}};
}

Example<Activate::ForwardArgs> forward_example(const Activate& op, Precision /*precision*/) {
  using Args = Activate::ForwardArgs;
  const auto input = random_values(op.batch * op.size, 1, 6);
  Operand output{.tolerance = few_roundings};
  for (const float x : input) output.exact.push_back(activated(op.activation, x));
  return {{}, {&Args::input, &Args::output}, {{input}, output}};
}

Example<Activate::BackwardArgs> backward_example(const Activate& op, Precision /*precision*/) {
  using Args = Activate::BackwardArgs;
  const auto input = random_values(op.batch * op.size, 1, 6);
  const auto grad_output = random_values(input.size(), 2);
  Operand output;
  Operand grad_input{.tolerance = few_roundings};
  for (std::size_t at = 0; at < input.size(); ++at) {
    output.values.push_back(static_cast<float>(activated(op.activation, input[at])));
    grad_input.exact.push_back(grad_output[at] * slope(op.activation, input[at]));
  }
  return {{},
          {&Args::grad_output, &Args::input, &Args::output, &Args::grad_input},
          {{grad_output}, {input}, output, grad_input}};
}

Example<Sgd::ForwardArgs> forward_example(const Sgd& op, Precision /*precision*/) {
  using Args = Sgd::ForwardArgs;
  constexpr float rate = 0.3F;
  const auto gradient = random_values(op.size, 1);
  Operand weights{random_values(op.size, 2), {}, few_roundings};
  Operand velocity{random_values(op.size, 3), {}, few_roundings};
  for (Index at = 0; at < op.size; ++at) {
    velocity.exact.push_back(double{op.momentum} * velocity.values[at] + gradient[at] +
                             double{op.weight_decay} * weights.values[at]);
    weights.exact.push_back(weights.values[at] - rate * velocity.exact[at]);
  }
  Example<Args> example{
      {.learning_rate = rate}, {&Args::grad_weights, &Args::weights}, {{gradient}, weights}};
  if (op.momentum != 0) example.add(&Args::velocity, velocity);
  return example;
}

Example<MaxPool2d::ForwardArgs> forward_example(const MaxPool2d& op,
                                                const std::vector<float>& input) {
  using Args = MaxPool2d::ForwardArgs;
  Operand output;
  for (const Index winner : winners(op, input)) output.exact.push_back(input[winner]);
  return {{}, {&Args::input, &Args::output}, {{input}, output}};
}

Example<MaxPool2d::BackwardArgs> backward_example(const MaxPool2d& op,
                                                  const std::vector<float>& input) {
  using Args = MaxPool2d::BackwardArgs;
  const std::vector<Index> taken = winners(op, input);
  const auto grad_output = random_values(taken.size(), 2);
  Operand grad_input{{}, std::vector<double>(input.size()), few_roundings};
  for (std::size_t at = 0; at < taken.size(); ++at) grad_input.exact[taken[at]] += grad_output[at];
  return {{},
          {&Args::grad_output, &Args::input, &Args::grad_input},
          {{grad_output}, {input}, grad_input}};
}

Example<SoftmaxCrossEntropy::ForwardArgs> forward_example(const SoftmaxCrossEntropy& op,
                                                          const Scores& scores) {
  using Args = SoftmaxCrossEntropy::ForwardArgs;
  double loss = 0;
  for (Index row = 0; row < op.batch; ++row) {
    loss -= log_softmax(op, scores, row)[std::clamp<Index>(scores.labels[row], 0, op.classes - 1)];
  }
  auto example = reading<Args>(scores);
  example.add(&Args::loss, {{}, {loss / op.batch}, few_roundings});
  return example;
}

Example<SoftmaxCrossEntropy::BackwardArgs> backward_example(const SoftmaxCrossEntropy& op,
                                                            const Scores& scores) {
  using Args = SoftmaxCrossEntropy::BackwardArgs;
  auto example = reading<Args>(scores);
  example.args.grad_loss = 0.75F;
  Operand gradient{.tolerance = {few_roundings.absolute / op.batch, few_roundings.relative}};
  for (Index row = 0; row < op.batch; ++row) {
    const std::vector<double> logs = log_softmax(op, scores, row);
    for (Index i = 0; i < op.classes; ++i) {
      const double error = std::exp(logs[i]) - (i == scores.labels[row] ? 1 : 0);
      gradient.exact.push_back(error * example.args.grad_loss / op.batch);
    }
  }
  example.add(&Args::grad_logits, gradient);
  return example;
}

}  // namespace kernpick::test
