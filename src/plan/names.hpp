// The enumerators' names, as problem texts, reports and stored picks spell them.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>

#include <kernpick/activation.hpp>
#include <kernpick/report.hpp>

#include "plan/task.hpp"

namespace kernpick::detail {

// GCC 12 would export the names, whatever -fvisibility says.
#ifdef __ELF__
#define KERNPICK_HIDDEN [[gnu::visibility("hidden")]]
#else
#define KERNPICK_HIDDEN
#endif

// In the order of the enumerators.
template <class Enum>
inline constexpr std::nullptr_t names{};

template <>
KERNPICK_HIDDEN inline constexpr std::array names<Direction>{"forward", "backward",
                                                             "backprop_weights"};
template <>
KERNPICK_HIDDEN inline constexpr std::array names<Precision>{"float32", "tf32"};
template <>
KERNPICK_HIDDEN inline constexpr std::array names<DataType>{
    "float32", "float16", "bfloat16", "int32", "int64", "boolean", "uint8"};
template <>
KERNPICK_HIDDEN inline constexpr std::array names<Layout>{"nchw", "nhwc"};
template <>
KERNPICK_HIDDEN inline constexpr std::array names<Search>{"none", "standard", "thorough"};
template <>
KERNPICK_HIDDEN inline constexpr std::array names<Bound>{"unknown", "arithmetic", "memory",
                                                         "launch"};
template <>
KERNPICK_HIDDEN inline constexpr std::array names<Outcome>{"not_tried", "declined", "failed",
                                                           "rejected",  "verified", "timed"};
template <>
KERNPICK_HIDDEN inline constexpr std::array names<Basis>{"none",   "fastest",    "zero_time",
                                                         "budget", "best_guess", "fallback",
                                                         "fixed",  "shared",     "provisional"};
template <>
KERNPICK_HIDDEN inline constexpr std::array names<Activation::Kind>{
    "none", "relu", "tanh",      "sigmoid", "elu",          "leaky_relu", "scaled_tanh",
    "gelu", "silu", "gelu_tanh", "relu6",   "hard_sigmoid", "hard_swish"};

template <class Enum>
std::string_view name_of(Enum value) {
  const auto index = static_cast<std::size_t>(value);
  return index < names<Enum>.size() ? names<Enum>[index] : "invalid";
}

template <class Enum>
std::optional<Enum> named(std::string_view name) {
  const auto found = std::find(names<Enum>.begin(), names<Enum>.end(), name);
  if (found == names<Enum>.end()) return std::nullopt;
  return static_cast<Enum>(found - names<Enum>.begin());
}

}  // namespace kernpick::detail
