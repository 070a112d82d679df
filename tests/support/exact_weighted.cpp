// A layer with weights is a set of terms: output[o] += input[i] * weights[w]. Its gradients are
// the same terms, summed over another index.
#include <algorithm>
#include <cmath>

#include "support/exact.hpp"

namespace kernpick::test {
namespace {

using Index = std::int64_t;

// Calls term(pixel, weight, feature) for a filter that slides over images and yields features.
template <class Op, class Term>
void slide(const Op& op, Index channels, Size2d image, Index filters, Size2d features, Term term) {
  const auto over_planes = [&](Index image_plane, Index filter_plane, Index feature_plane) {
    for (Index tap = 0; tap < op.filter.height * op.filter.width; ++tap) {
      const Index top = tap / op.filter.width * op.dilation.height - op.padding.height;
      const Index left = tap % op.filter.width * op.dilation.width - op.padding.width;
      for (Index p = 0; p < features.height; ++p) {
        for (Index q = 0; q < features.width; ++q) {
          const Index y = top + p * op.stride.height;
          const Index x = left + q * op.stride.width;
          if (y < 0 || y >= image.height || x < 0 || x >= image.width) continue;
          term((image_plane * image.height + y) * image.width + x,
               filter_plane * op.filter.height * op.filter.width + tap,
               (feature_plane * features.height + p) * features.width + q);
        }
      }
    }
  };
  const Index depth = channels / op.groups;
  for (Index n = 0; n < op.batch; ++n) {
    for (Index k = 0; k < filters; ++k) {
      const Index group = k / (filters / op.groups);
      for (Index c = 0; c < depth; ++c) {
        over_planes(n * channels + group * depth + c, k * depth + c, n * filters + k);
      }
    }
  }
}

template <class Term>
void each_term(const Conv2d& op, Term term) {
  slide(op, op.in_channels, op.input, op.out_channels, op.output_size(), term);
}

template <class Term>
void each_term(const ConvTranspose2d& op, Term term) {
  slide(op, op.out_channels, op.output_size(), op.in_channels, op.input,
        [&](Index output, Index weight, Index input) { term(input, weight, output); });
}

// Each plane of the output meets planes of the input as a 2-D layer would.
template <class Term>
void each_term(const Conv3d& op, Term term) {
  const auto flat = [](const Axes& sizes) { return Size2d{sizes.at(1), sizes.at(2)}; };
  const Conv2d plane{op.batch,        op.in_channels,    op.out_channels,
                     flat(op.input),  flat(op.filter),   flat(op.padding),
                     flat(op.stride), flat(op.dilation), op.groups};
  const Axes output = op.output_size();
  const auto deepened = [](Index at, const Axes& sizes, Index z) {
    const Index area = sizes[1] * sizes[2];
    return (at / area * sizes[0] + z) * area + at % area;
  };
  for (Index out_z = 0; out_z < output[0]; ++out_z) {
    for (Index tap = 0; tap < op.filter[0]; ++tap) {
      const Index z = out_z * op.stride[0] + tap * op.dilation[0] - op.padding[0];
      if (z < 0 || z >= op.input[0]) continue;
      each_term(plane, [&](Index i, Index w, Index o) {
        term(deepened(i, op.input, z), deepened(w, op.filter, tap), deepened(o, output, out_z));
      });
    }
  }
}

template <class Term>
void each_term(const Dense& op, Term term) {
  for (Index n = 0; n < op.batch; ++n) {
    for (Index o = 0; o < op.outputs; ++o) {
      for (Index i = 0; i < op.inputs; ++i) {
        term(n * op.inputs + i, o * op.inputs + i, n * op.outputs + o);
      }
    }
  }
}

Activation activation_of(const auto& op) { return op.activation; }
Activation activation_of(const Conv3d& /*op*/) { return Activation::none; }

class Sums {
 public:
  explicit Sums(std::size_t count) : totals_(count), terms_(count) {}

  void add(Index at, double term) {
    totals_[at] += term;
    ++terms_[at];
  }

  [[nodiscard]] Operand result(Precision precision, const auto& op) const {
    Tolerance tolerance = sum_tolerance(std::max(1, std::ranges::max(terms_)), precision, op.type);
    tolerance.absolute *= std::max(1.0, slope(activation_of(op), 0));
    return {{}, totals_, tolerance};
  }

 private:
  std::vector<double> totals_;
  std::vector<int> terms_;
};

DataType weights_type(const auto& op) { return op.weights_type.value_or(op.type); }
DataType weights_type(const Conv3d& op) { return op.type; }

Index pixels_in(Size2d size) { return size.height * size.width; }
Index pixels_in(const Axes& sizes) { return sizes.at(0) * sizes.at(1) * sizes.at(2); }

std::vector<float> drawn(std::size_t bytes, DataType type, unsigned seed) {
  return rounded(random_values(bytes / element_bytes(type), seed), type);
}

// In NCHW, whatever the layer's layout.
struct Tensors {
  template <class Op>
  explicit Tensors(const Op& op)
      : input(drawn(op.input_bytes(), op.type, 1)),
        stored_weights(drawn(op.weights_bytes(), weights_type(op), 2)),
        weights(rounded(stored_weights, op.type)),
        bias(drawn(op.bias_bytes(), weights_type(op), 3)),
        grad_output(drawn(op.output_bytes(), op.type, 4)),
        pixels(op.bias ? grad_output.size() / op.batch / bias.size() : 0) {
    // A gradient call is told the output, so any will do.
    for (const float sum : random_values(grad_output.size(), 5, 2)) {
      grad_sum.push_back(grad_output[output.size()] * slope(activation_of(op), sum));
      output.push_back(static_cast<float>(activated(activation_of(op), sum)));
    }
    output = rounded(output, op.type);
  }

  [[nodiscard]] std::size_t channel_of(std::size_t at) const { return at / pixels % bias.size(); }

  std::vector<float> input, stored_weights, weights, bias, grad_output, output;
  std::vector<double> grad_sum;
  std::size_t pixels;
};

template <class Value>
std::vector<Value> channels_last(const std::vector<Value>& values, Index count, Index pixels) {
  const Index channels = std::ssize(values) / count / pixels;
  std::vector<Value> moved(values.size());
  for (Index at = 0; at < std::ssize(values); ++at)
    moved[(at / pixels / channels * pixels + at % pixels) * channels + at / pixels % channels] =
        values[at];
  return moved;
}

enum class Role { input, weights, bias, output };

// In the type and layout that the layer gives it.
template <class Op>
Operand stored(const Op& op, Role role, Operand operand) {
  operand.type = role == Role::input || role == Role::output ? op.type : weights_type(op);
  if constexpr (requires { op.layout; }) {
    if (op.layout == Layout::nchw || role == Role::bias) return operand;
    const Index filters = std::is_same_v<Op, ConvTranspose2d> ? op.in_channels : op.out_channels;
    const Index count = role == Role::weights ? filters : op.batch;
    const Index pixels = pixels_in(role == Role::weights ? op.filter
                                   : role == Role::input ? op.input
                                                         : op.output_size());
    operand.values = channels_last(operand.values, count, pixels);
    operand.exact = channels_last(operand.exact, count, pixels);
  }
  return operand;
}

}  // namespace

template <class Op>
Example<typename Op::ForwardArgs> forward_example(const Op& op, Precision precision) {
  using Args = typename Op::ForwardArgs;
  const Tensors given{op};
  Sums sums{given.output.size()};
  each_term(op, [&](Index i, Index w, Index o) {
    sums.add(o, double{given.input[i]} * given.weights[w]);
  });
  Operand output = sums.result(precision, op);
  for (std::size_t at = 0; at < output.exact.size(); ++at) {
    const double bias = op.bias ? given.bias[given.channel_of(at)] : 0;
    output.exact[at] = activated(activation_of(op), output.exact[at] + bias);
  }
  Example<Args> example;
  example.add(&Args::input, stored(op, Role::input, {given.input}));
  example.add(&Args::weights, stored(op, Role::weights, {given.stored_weights}));
  example.add(&Args::output, stored(op, Role::output, output));
  if (op.bias) example.add(&Args::bias, stored(op, Role::bias, {given.bias}));
  return example;
}

template <class Op>
Example<typename Op::BackwardArgs> backward_example(const Op& op, Precision precision) {
  using Args = typename Op::BackwardArgs;
  const Tensors given{op};
  Sums sums{given.input.size()};
  each_term(op,
            [&](Index i, Index w, Index o) { sums.add(i, given.grad_sum[o] * given.weights[w]); });
  Example<Args> example;
  example.add(&Args::grad_output, stored(op, Role::output, {given.grad_output}));
  example.add(&Args::weights, stored(op, Role::weights, {given.stored_weights}));
  example.add(&Args::grad_input, stored(op, Role::input, sums.result(precision, op)));
  if (activation_of(op) != Activation::none)
    example.add(&Args::output, stored(op, Role::output, {given.output}));
  return example;
}

template <class Op>
Example<typename Op::BackpropWeightsArgs> weights_example(const Op& op, Precision precision) {
  using Args = typename Op::BackpropWeightsArgs;
  const Tensors given{op};
  Sums sums{given.weights.size()};
  each_term(op,
            [&](Index i, Index w, Index o) { sums.add(w, given.grad_sum[o] * given.input[i]); });
  Example<Args> example;
  example.add(&Args::input, stored(op, Role::input, {given.input}));
  example.add(&Args::grad_output, stored(op, Role::output, {given.grad_output}));
  example.add(&Args::grad_weights, stored(op, Role::weights, sums.result(precision, op)));
  if (activation_of(op) != Activation::none)
    example.add(&Args::output, stored(op, Role::output, {given.output}));
  if (op.bias) {
    Sums bias{given.bias.size()};
    for (std::size_t at = 0; at < given.output.size(); ++at) {
      bias.add(given.channel_of(at), given.grad_sum[at]);
    }
    example.add(&Args::grad_bias, stored(op, Role::bias, bias.result(precision, op)));
  }
  return example;
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type
#define PROVIDE(Op)                                                          \
  template Example<Op::ForwardArgs> forward_example(const Op&, Precision);   \
  template Example<Op::BackwardArgs> backward_example(const Op&, Precision); \
  template Example<Op::BackpropWeightsArgs> weights_example(const Op&, Precision)
// NOLINTEND(bugprone-macro-parentheses)

PROVIDE(Conv2d);
PROVIDE(ConvTranspose2d);
PROVIDE(Conv3d);
PROVIDE(Dense);

}  // namespace kernpick::test
