#include "training/architecture.hpp"

#include <fmt/format.h>

#include <stdexcept>

#include "training/notation.hpp"

namespace training {
namespace {

namespace kp = kernpick;

// An architecture in the making.
struct Draft : Architecture {
  struct Fork {
    std::size_t layer;
    Shape shape;
  };

  std::vector<Fork> forks{};  // that no `add` has closed yet
};

void append(Architecture& net, const Convolution& convolution) {
  const kp::Conv2d op{.batch = net.batch,
                      .in_channels = net.output.channels,
                      .out_channels = convolution.filters,
                      .input = net.output.image,
                      .filter = convolution.size,
                      .padding = convolution.zero_padded ? convolution.size / 2 : 0,
                      .bias = true};
  net.output = {op.out_channels, op.output_size()};
  net.layers.emplace_back(op);
}

void append(Architecture& net, const MaxPooling& pooling) {
  const kp::MaxPool2d op{.batch = net.batch,
                         .channels = net.output.channels,
                         .input = net.output.image,
                         .window = pooling.size};
  net.output.image = op.output_size();
  net.layers.emplace_back(op);
}

void append(Architecture& net, const FullyConnected& dense) {
  const kp::Dense op{
      .batch = net.batch, .inputs = net.output.elements(), .outputs = dense.outputs, .bias = true};
  static_cast<void>(op.weights_bytes());  // throws if the layer is too large
  net.output = {.channels = op.outputs};
  net.layers.emplace_back(op);
}

void close_fork(Draft& net) {
  if (net.forks.empty()) throw std::invalid_argument{"there is no fork before it"};
  const auto [layer, shape] = net.forks.back();
  if (shape != net.output) {
    throw std::invalid_argument{fmt::format("its fork has {}x{}x{}", shape.channels,
                                            shape.image.height, shape.image.width)};
  }
  if (layer == net.layers.size()) throw std::invalid_argument{"there is no layer since its fork"};
  net.forks.pop_back();
  net.shortcuts[net.layers.size()] = layer;
  net.layers.emplace_back(kp::Add{.batch = net.batch, .size = shape.elements()});
}

void append(Draft& net, Keyword keyword) {
  const auto [channels, image] = net.output;
  switch (keyword) {
    case Keyword::batch_norm: {
      const kp::BatchNorm op{.batch = net.batch, .channels = channels, .input = image};
      static_cast<void>(op.weights_bytes());  // throws if a channel has one value
      net.layers.emplace_back(op);
      break;
    }
    case Keyword::global_average:
      net.layers.emplace_back(
          kp::AvgPool2d{.batch = net.batch, .channels = channels, .input = image, .window = image});
      net.output.image = 1;
      break;
    case Keyword::fork:
      net.forks.push_back({net.layers.size(), net.output});
      break;
    case Keyword::add:
      close_fork(net);
  }
}

template <class Op>
bool fuse(Layer& layer, const kp::Activation& activation) {
  Op* op = std::get_if<Op>(&layer);
  if (op == nullptr || op->activation != kp::Activation::none) return false;
  op->activation = activation;
  return true;
}

void append(Draft& net, const kp::Activation& activation) {
  if (activation == kp::Activation::none) return;
  // A fork keeps the last layer's output as it is.
  if (net.layers.size() > (net.forks.empty() ? 0 : net.forks.back().layer)) {
    Layer& last = net.layers.back();
    if (fuse<kp::Conv2d>(last, activation) || fuse<kp::Dense>(last, activation)) return;
  }
  net.layers.emplace_back(
      kp::Activate{.batch = net.batch, .size = net.output.elements(), .activation = activation});
}

template <class Op>
void store_as(Op& op, const Storage& storage) {
  op.type = storage.type;
  if constexpr (requires { op.layout; }) op.layout = storage.layout;
  if constexpr (requires { op.weights_type; }) {
    if (storage.type != kp::DataType::float32) op.weights_type = kp::DataType::float32;
  }
}

}  // namespace

std::int64_t parameter_count(const Layer& layer) {
  return std::visit(
      []<class Op>(const Op& op) -> std::int64_t {
        if constexpr (Weighted<Op>) return (op.weights_bytes() + op.bias_bytes()) / sizeof(float);
        return 0;
      },
      layer);
}

std::int64_t parameter_count(const Architecture& architecture) {
  std::int64_t count = 0;
  for (const Layer& layer : architecture.layers) count += parameter_count(layer);
  return count;
}

Architecture make_architecture(std::string_view notation, const Shape& input, std::int64_t batch,
                               const Storage& storage) {
  Draft net{{.batch = batch, .input = input, .output = input, .storage = storage}};
  for (const Term& term : parse_notation(notation)) {
    try {
      std::visit([&net](const auto& kind) { append(net, kind); }, term.kind);
    } catch (const std::exception& error) {
      const auto& [channels, image] = net.output;
      throw notation_error(notation, term.position,
                           fmt::format("this layer does not fit its {}x{}x{} input: {}", channels,
                                       image.height, image.width, error.what()));
    }
  }
  if (!net.forks.empty())
    throw notation_error(notation, notation.size(), "expected an add for each fork");
  if (parameter_count(net) == 0) {
    throw notation_error(notation, notation.size(), "expected a layer with weights, such as 10n");
  }
  for (Layer& layer : net.layers) std::visit([&](auto& op) { store_as(op, storage); }, layer);
  return net;
}

}  // namespace training
