// From a network's notation to kernpick's descriptors. Needs no device.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string_view>
#include <variant>
#include <vector>

#include <kernpick/kernpick.hpp>

namespace training {

// Of one example, or of what a layer makes of it.
struct Shape {
  std::int64_t channels = 1;
  kernpick::Size2d image{1};

  [[nodiscard]] std::int64_t elements() const { return channels * image.height * image.width; }
  bool operator==(const Shape&) const = default;
};

using Layer =
    std::variant<kernpick::Conv2d, kernpick::Dense, kernpick::MaxPool2d, kernpick::Activate,
                 kernpick::BatchNorm, kernpick::AvgPool2d, kernpick::Add>;

template <class Op>
concept Weighted = requires {
  typename Op::BackpropWeightsArgs;
};

// Of all that flows between the layers. Weights and their gradients are float32 whatever it is.
struct Storage {
  kernpick::DataType type = kernpick::DataType::float32;
  kernpick::Layout layout = kernpick::Layout::nchw;
};

struct Architecture {
  std::int64_t batch = 0;
  Shape input{};
  Shape output{};  // an element for each class
  std::vector<Layer> layers{};
  // Each layer reads the output of the one before it. An Add also reads the input of an earlier
  // one.
  std::map<std::size_t, std::size_t> shortcuts{};
  Storage storage{};
};

// Weights and biases, counted in floats.
[[nodiscard]] std::int64_t parameter_count(const Layer& layer);
[[nodiscard]] std::int64_t parameter_count(const Architecture& architecture);

// An activation that follows a convolution or a dense layer is fused into it. Throws, naming the
// column, if the notation is mistyped or a layer does not fit its input.
[[nodiscard]] Architecture make_architecture(std::string_view notation, const Shape& input,
                                             std::int64_t batch, const Storage& storage = {});

}  // namespace training
