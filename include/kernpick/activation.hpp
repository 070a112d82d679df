#pragma once

namespace kernpick {

// A function of each element, as PyTorch defines it. Use a named constant, or give the
// parameters: Activation{Activation::Kind::elu, 0.5F}.
struct Activation {
  enum class Kind {
    none,
    relu,
    tanh,
    sigmoid,
    elu,          // x if x > 0, else alpha * (exp(x) - 1)
    leaky_relu,   // x if x > 0, else alpha * x
    scaled_tanh,  // alpha * tanh(beta * x)
    gelu,         // the exact form, with erf
    silu,
    gelu_tanh,     // GELU's approximation with tanh, as in GPT-2
    relu6,         // x, held between 0 and 6
    hard_sigmoid,  // x / 6 + 1 / 2, held between 0 and 1
    hard_swish,    // x * hard_sigmoid(x)
  };

  Kind kind = Kind::none;
  float alpha = 1;
  float beta = 1;

  bool operator==(const Activation&) const = default;

  static const Activation none, relu, tanh, sigmoid, elu, leaky_relu, scaled_tanh, gelu, silu,
      gelu_tanh, relu6, hard_sigmoid, hard_swish;
};

inline constexpr Activation Activation::none{};
inline constexpr Activation Activation::relu{Kind::relu};
inline constexpr Activation Activation::tanh{Kind::tanh};
inline constexpr Activation Activation::sigmoid{Kind::sigmoid};
inline constexpr Activation Activation::elu{Kind::elu};
inline constexpr Activation Activation::leaky_relu{Kind::leaky_relu, 0.01F};
inline constexpr Activation Activation::scaled_tanh{Kind::scaled_tanh, 1.7159F, 2.0F / 3};
inline constexpr Activation Activation::gelu{Kind::gelu};
inline constexpr Activation Activation::silu{Kind::silu};
inline constexpr Activation Activation::gelu_tanh{Kind::gelu_tanh};
inline constexpr Activation Activation::relu6{Kind::relu6};
inline constexpr Activation Activation::hard_sigmoid{Kind::hard_sigmoid};
inline constexpr Activation Activation::hard_swish{Kind::hard_swish};

}  // namespace kernpick
