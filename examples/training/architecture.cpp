#include "training/architecture.hpp"

#include <fmt/core.h>

#include <stdexcept>

#include "training/notation.hpp"

namespace training {
namespace {

namespace kp = kernpick;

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

template <class Op>
bool fuse(Layer& layer, const kp::Activation& activation) {
  Op* op = std::get_if<Op>(&layer);
  if (op == nullptr || op->activation != kp::Activation::none) return false;
  op->activation = activation;
  return true;
}

void append(Architecture& net, const kp::Activation& activation) {
  if (activation == kp::Activation::none) return;
  if (!net.layers.empty()) {
    Layer& last = net.layers.back();
    if (fuse<kp::Conv2d>(last, activation) || fuse<kp::Dense>(last, activation)) return;
  }
  net.layers.emplace_back(
      kp::Activate{.batch = net.batch, .size = net.output.elements(), .activation = activation});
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

Architecture make_architecture(std::string_view notation, const Shape& input, std::int64_t batch) {
  Architecture net{.batch = batch, .input = input, .output = input};
  for (const Term& term : parse_notation(notation)) {
    try {
      std::visit([&net](const auto& kind) { append(net, kind); }, term.kind);
    } catch (const kp::Error& error) {
      const auto& [channels, image] = net.output;
      throw notation_error(notation, term.position,
                           fmt::format("this layer does not fit its {}x{}x{} input: {}", channels,
                                       image.height, image.width, error.what()));
    }
  }
  if (parameter_count(net) == 0) {
    throw notation_error(notation, notation.size(), "expected a layer with weights, such as 10n");
  }
  return net;
}

}  // namespace training
