// DeepCL's notation for a chain of layers, such as 8c5z-relu-mp2-10n, with more for residual
// networks.
#pragma once

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string_view>
#include <variant>
#include <vector>

#include <kernpick/activation.hpp>

namespace training {

struct Convolution {  // 8c5, or 8c5z
  std::int64_t filters = 0;
  std::int64_t size = 0;
  bool zero_padded = false;
  bool operator==(const Convolution&) const = default;
};

struct MaxPooling {  // mp2
  std::int64_t size = 0;
  bool operator==(const MaxPooling&) const = default;
};

struct FullyConnected {  // 150n
  std::int64_t outputs = 0;
  bool operator==(const FullyConnected&) const = default;
};

// The words that take no number: bn, gap, fork and add.
enum class Keyword { batch_norm, global_average, fork, add };

using LayerKind =
    std::variant<Convolution, MaxPooling, FullyConnected, kernpick::Activation, Keyword>;

struct Term {
  LayerKind kind{};
  std::size_t position = 0;  // in the notation, from 0
};

inline constexpr std::size_t max_layers = 1000;

// The layers in order, with repeats such as 3*(32c5z-relu) written out. Letter case is ignored.
[[nodiscard]] std::vector<Term> parse_notation(std::string_view notation);

// An error that quotes the notation and names the column.
[[nodiscard]] std::runtime_error notation_error(std::string_view notation, std::size_t position,
                                                std::string_view problem);

}  // namespace training
