#include <ATen/native/ConvUtils.h>

#include "kernels.hpp"

namespace kernpick::aten {
namespace {

struct Sliding {
  Ints stride, padding, dilation;
  bool is_transposed;
  Ints output_padding;
  Index groups;
};

// Channels are last if either the input or the weights have them so.
at::MemoryFormat format_for(const Tensor& input, const Tensor& weights) {
  return input.suggest_memory_format() != at::MemoryFormat::Contiguous
             ? input.suggest_memory_format()
             : weights.suggest_memory_format();
}

// Calls `work` with the descriptor. A row is an image of height 1.
void with_descriptor(const Tensor& input, const Tensor& weights, const Sliding& sliding,
                     bool has_bias, const auto& work) {
  const auto described = [&]<class Op>(Op op, auto sizes_of) {
    op.batch = input.size(0);
    op.in_channels = input.size(1);
    op.out_channels = sliding.is_transposed ? weights.size(1) * sliding.groups : weights.size(0);
    op.input = sizes_of(input.sizes().slice(2), 1);
    op.filter = sizes_of(weights.sizes().slice(2), 1);
    op.padding = sizes_of(sliding.padding, 0);
    op.stride = sizes_of(sliding.stride, 1);
    op.dilation = sizes_of(sliding.dilation, 1);
    op.groups = sliding.groups;
    op.bias = has_bias;
    op.type = layer_type({input, weights});
    op.layout = layout_of(format_for(input, weights));
    return op;
  };
  const auto in_2d = [](at::IntArrayRef sizes, Index height) {
    return Size2d{sizes.size() == 2 ? sizes.front() : height, sizes.back()};
  };
  if (input.dim() == 5)
    return work(
        described(Conv3d{}, [](at::IntArrayRef sizes, Index /*height*/) { return sizes.vec(); }));
  sliding.is_transposed
      ? work(described(ConvTranspose2d{.output_padding = in_2d(sliding.output_padding, 0)}, in_2d))
      : work(described(Conv2d{}, in_2d));
}

Tensor empty_output(const Tensor& input, const Tensor& weights, const Sliding& sliding) {
  const auto& [stride, padding, dilation, is_transposed, output_padding, groups] = sliding;
  return at::empty(
      is_transposed
          ? at::native::conv_input_size(input.sizes(), weights.sizes(), padding, output_padding,
                                        stride, dilation, groups)
          : at::native::conv_output_size(input.sizes(), weights.sizes(), padding, stride, dilation),
      input.options(), format_for(input, weights));
}

Tensor convolve(const Tensor& input, const Tensor& weights, const Tensor& bias,
                const Sliding& sliding) {
  std::ignore = layer_type({input, weights, bias});
  const at::MemoryFormat format = format_for(input, weights);
  Tensor output = empty_output(input, weights, sliding);
  with_descriptor(input, weights, sliding, bias.defined(), [&]<class Op>(const Op& op) {
    run_on<Forward<Op>>(input, op,
                        {memory(input.contiguous(format)), memory(weights.contiguous(format)),
                         memory(contiguous(bias)), memory(output)},
                        precision_of(at::Float32Op::CONV, input));
  });
  return output;
}

Values convolve_backward(const Tensor& grad_output, const Tensor& input, const Tensor& weights,
                         const Sliding& sliding, std::array<bool, 3> wanted) {
  std::ignore = layer_type({input, weights, grad_output});
  const at::MemoryFormat format = format_for(input, weights);
  const Precision precision = precision_of(at::Float32Op::CONV, input);
  const Tensor incoming = grad_output.contiguous(format);
  Tensor grad_input, grad_weights, grad_bias;
  with_descriptor(input, weights, sliding, wanted[2], [&]<class Op>(const Op& op) {
    if (wanted[0]) {
      grad_input = at::empty_like(input, format);
      run_on<Backward<Op>>(
          input, op, {memory(incoming), memory(weights.contiguous(format)), memory(grad_input)},
          precision);
    }
    if (wanted[2]) grad_bias = weights.new_empty({op.out_channels});
    if (!wanted[1] && !wanted[2]) return;
    grad_weights = at::empty_like(weights, format);
    run_on<BackpropWeights<Op>>(input, op,
                                {memory(input.contiguous(format)), memory(incoming),
                                 memory(grad_weights), memory(grad_bias)},
                                precision);
  });
  return {grad_input, wanted[1] ? grad_weights : Tensor{}, grad_bias};
}

// In 3-D the library has no transposed convolution, so a plain one runs with its directions
// swapped.
bool runs_swapped(const Tensor& input, bool is_transposed) {
  return is_transposed && input.dim() == 5;
}

Sliding as_plain(Sliding sliding) {
  sliding.is_transposed = false;
  return sliding;
}

// Cuts volumes at their far ends, or pads them with zeros.
Tensor fitted_to(at::IntArrayRef sizes, const Tensor& volumes) {
  if (volumes.sizes() == sizes) return volumes;
  const auto lacking = [&](Index axis) { return sizes[axis] - volumes.size(axis); };
  return at::constant_pad_nd(volumes, {0, lacking(4), 0, lacking(3), 0, lacking(2)});
}

// The plain convolution's output is the larger if the output padding reaches the stride.
Tensor as_plain_output(const Tensor& input, const Tensor& output, const Tensor& weights,
                       const Sliding& sliding) {
  return fitted_to(at::native::conv_output_size(output.sizes(), weights.sizes(), sliding.padding,
                                                sliding.stride, sliding.dilation),
                   input);
}

Tensor convolve_swapped(const Tensor& input, const Tensor& weights, const Tensor& bias,
                        const Sliding& sliding) {
  std::ignore = layer_type({input, weights, bias});
  for (std::size_t axis = 0; axis < 3; ++axis)
    require(sliding.output_padding[axis] < std::max(sliding.stride[axis], sliding.dilation[axis]));
  const Tensor model = empty_output(input, weights, sliding);
  const Tensor output = convolve_backward(as_plain_output(input, model, weights, sliding), model,
                                          weights, as_plain(sliding), {true, false, false})[0]
                            .toTensor();
  return bias.defined() ? output.add_(along(1, bias, 5)) : output;
}

Values convolve_swapped_backward(const Tensor& grad_output, const Tensor& input,
                                 const Tensor& weights, const Sliding& sliding,
                                 std::array<bool, 3> wanted) {
  Values gradients(3, Tensor{});
  if (wanted[0])
    gradients[0] = fitted_to(input.sizes(), convolve(grad_output, weights, {}, as_plain(sliding)));
  if (wanted[1])
    gradients[1] =
        convolve_backward(as_plain_output(input, grad_output, weights, sliding), grad_output,
                          weights, as_plain(sliding), {false, true, false})[1];
  if (wanted[2]) gradients[2] = grad_output.sum({0, 2, 3, 4});
  return gradients;
}

// The CPU has no kernels under these names, so the host is given the public ones.
const Definitions convolution_kernels{[] {
  define("convolution_overrideable",
         [](const Tensor& input, const Tensor& weights, const Tensor& bias, const Ints& stride,
            const Ints& padding, const Ints& dilation, bool is_transposed,
            const Ints& output_padding, Index groups) -> Values {
           try {
             const auto run = runs_swapped(input, is_transposed) ? convolve_swapped : convolve;
             return {run(input, weights, bias,
                         {stride, padding, dilation, is_transposed, output_padding, groups})};
           } catch (const Unsupported& reason) {
             return run_on_host("aten::convolution",
                                {input, weights, bias, stride, padding, dilation, is_transposed,
                                 output_padding, groups},
                                reason.what());
           }
         });
  define("convolution_backward_overrideable",
         [](const Tensor& grad_output, const Tensor& input, const Tensor& weights,
            const Ints& stride, const Ints& padding, const Ints& dilation, bool is_transposed,
            const Ints& output_padding, Index groups, std::array<bool, 3> wanted) {
           try {
             const auto run =
                 runs_swapped(input, is_transposed) ? convolve_swapped_backward : convolve_backward;
             return run(grad_output, input, weights,
                        {stride, padding, dilation, is_transposed, output_padding, groups}, wanted);
           } catch (const Unsupported& reason) {
             return run_on_host("aten::convolution_backward",
                                {grad_output, input, weights, Ints{grad_output.size(1)}, stride,
                                 padding, dilation, is_transposed, output_padding, groups, wanted},
                                reason.what());
           }
         });
}};

}  // namespace
}  // namespace kernpick::aten
