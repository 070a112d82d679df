// Activations that Activate has, and their gradients.
#include "pointwise.hpp"

namespace kernpick::aten {
namespace {

Tensor activate(const Activation& activation, const Tensor& self, const Out& out) {
  const Activate op{1, self.numel(), activation, layer_type({self})};
  const Tensor input = without_gaps(self);
  Tensor output = out.is_same(input) ? input : at::empty_like(input);
  run_on<Forward<Activate>>(input, op, {memory(input), memory(output)});
  return output;
}

// `point` is the input or the output, whichever the library differentiates this one from.
Tensor slope_at(const Activation& activation, const Tensor& grad_output, const Tensor& point) {
  require(grad_output.sizes() == point.sizes());
  const Activate op{1, point.numel(), activation, layer_type({point, grad_output})};
  const Tensor dense = without_gaps(point), incoming = laid_out_like(dense, grad_output);
  Tensor grad_input = at::empty_like(dense);
  run_on<Backward<Activate>>(dense, op,
                             {memory(incoming), memory(dense), memory(grad_input), memory(dense)});
  return grad_input;
}

Activation gelu_of(const std::string& approximation) {
  require(approximation == "none" || approximation == "tanh");
  return approximation == "none" ? Activation::gelu : Activation::gelu_tanh;
}

void define_activation(std::string_view name, Activation activation) {
  define(name, [activation](const Tensor& self, const Out& out) {
    return activate(activation, self, out);
  });
}
void define_slope(std::string_view name, Activation activation) {
  define(name, [activation](const Tensor& grad_output, const Tensor& point) {
    return slope_at(activation, grad_output, point);
  });
}

Tensor zero_unless(const Tensor& condition, const Tensor& values) {
  return at::where(condition, values, 0);
}

const Definitions activation_kernels{[] {
  define_activation("silu", Activation::silu);
  define_activation("hardsigmoid", Activation::hard_sigmoid);
  define_activation("hardswish", Activation::hard_swish);
  define_slope("silu_backward", Activation::silu);
  define_slope("hardswish_backward", Activation::hard_swish);
  define_slope("sigmoid_backward", Activation::sigmoid);
  define_slope("tanh_backward", Activation::tanh);
  define("relu", [](const Tensor& self, const Out& out) {
    return self.is_floating_point() ? activate(Activation::relu, self, out) : self.clamp_min(0);
  });
  define("gelu", [](const Tensor& self, const std::string& approximation, const Out& out) {
    return activate(gelu_of(approximation), self, out);
  });
  define("gelu_backward",
         [](const Tensor& grad_output, const Tensor& self, const std::string& approximation) {
           return slope_at(gelu_of(approximation), grad_output, self);
         });
  define("hardsigmoid_backward", [](const Tensor& grad_output, const Tensor& self) {
    return zero_unless(self.abs() < 3, grad_output / 6);
  });

  define("threshold", [](const Tensor& self, const Scalar& threshold, const Scalar& value) {
    return self.masked_fill(self <= threshold, value);
  });
  define("threshold_backward",
         [](const Tensor& grad_output, const Tensor& self, const Scalar& threshold) {
           return threshold.equal(0) ? slope_at(Activation::relu, grad_output, self)
                                     : grad_output.masked_fill(self <= threshold, 0);
         });
  define("hardtanh",
         [](const Tensor& self, const Scalar& least, const Scalar& most, const Out& out) {
           require(self.is_floating_point());
           return least.equal(0) && most.equal(6) ? activate(Activation::relu6, self, out)
                                                  : self.clamp(least, most);
         });
  define("hardtanh_backward", [](const Tensor& grad_output, const Tensor& self, const Scalar& least,
                                 const Scalar& most) {
    return least.equal(0) && most.equal(6)
               ? slope_at(Activation::relu6, grad_output, self)
               : zero_unless((self > least) & (self < most), grad_output);
  });
  define("leaky_relu", [](const Tensor& self, const Scalar& slope, const Out& out) {
    return activate({Activation::Kind::leaky_relu, slope.toFloat()}, self, out);
  });
  define("leaky_relu_backward",
         [](const Tensor& grad_output, const Tensor& self, const Scalar& slope, bool is_result) {
           require(!is_result || slope.toDouble() >= 0);
           return at::where(self > 0, grad_output, grad_output * slope);
         });
  define("elu", [](const Tensor& self, const Scalar& alpha, const Scalar& scale,
                   const Scalar& input_scale, const Out& out) {
    if (scale.equal(1) && input_scale.equal(1))
      return activate({Activation::Kind::elu, alpha.toFloat()}, self, out);
    return at::where(self > 0, self, (self * input_scale).expm1() * alpha) * scale;
  });
  define("elu_backward", [](const Tensor& grad_output, const Scalar& alpha, const Scalar& scale,
                            const Scalar& input_scale, bool is_result, const Tensor& point) {
    require(!is_result || alpha.toDouble() >= 0);
    const double depth = alpha.toDouble() * scale.toDouble();
    const Tensor below = is_result ? point + depth : (point * input_scale).exp() * depth;
    return grad_output * at::where(point > 0, scale, below * input_scale);
  });
}};

}  // namespace
}  // namespace kernpick::aten
