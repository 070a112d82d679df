// Pooling and resizing.
#include "kernels.hpp"

namespace kernpick::aten {
namespace {

// A tensor of images or volumes, which may lack its batch.
class Images {
 public:
  Images(at::IntArrayRef sizes, const Tensor& model, Index axes)
      : sizes_(sizes.vec()), axes_(axes), options_(model.options()), type_(layer_type({model})) {
    require(std::ssize(sizes) == axes + 2 || std::ssize(sizes) == axes + 1);
    if (std::ssize(sizes) == axes + 2) format_ = model.suggest_memory_format();
  }
  Images(const Tensor& tensor, Index axes) : Images(tensor.sizes(), tensor, axes) {}

  template <class Op>
  [[nodiscard]] Op describing(Op op) const {
    op.batch = std::ssize(sizes_) == axes_ + 2 ? sizes_[0] : 1;
    op.channels = sizes_.end()[-1 - axes_];
    if constexpr (std::is_same_v<Op, Pool3d>) {
      op.input = size();
    } else {
      op.input = {size().front(), size().back()};
    }
    op.type = type_;
    op.layout = layout_of(format_);
    return op;
  }

  template <class Op>
  [[nodiscard]] Values forward(const Op& op, const Tensor& input,
                               bool gives_indices = false) const {
    const Tensor output = resized(output_size_of(op), options_),
                 indices = gives_indices ? resized(output_size_of(op), options_.dtype(at::kLong))
                                         : Tensor{},
                 arranged = input.contiguous(format_);
    typename Forward<Op>::Args args{.input = memory(arranged), .output = memory(output)};
    if constexpr (requires { args.indices; }) args.indices = memory(indices);
    run_on<Forward<Op>>(input, op, args);
    return gives_indices ? Values{output, indices} : Values{output};
  }

  // Max pooling also needs its input, or its indices.
  template <class Op>
  [[nodiscard]] Tensor backward(const Op& op, const Tensor& grad_output,
                                const Tensor& saved = {}) const {
    require(grad_output.sizes() == at::IntArrayRef{sizes_with(output_size_of(op))} &&
            layer_type({grad_output}) == type_);
    Tensor grad_input = resized(size(), options_);
    const Tensor incoming = grad_output.contiguous(format_), arranged = contiguous(saved, format_);
    typename Backward<Op>::Args args{.grad_output = memory(incoming),
                                     .grad_input = memory(grad_input)};
    if constexpr (requires { args.input; }) args.input = memory(arranged);
    if constexpr (requires { args.indices; }) args.indices = memory(arranged);
    run_on<Backward<Op>>(grad_output, op, args);
    return grad_input;
  }

  [[nodiscard]] Ints size() const { return {sizes_.end() - axes_, sizes_.end()}; }

 private:
  template <class Op>
  static Ints output_size_of(const Op& op) try {
    if constexpr (std::is_same_v<Op, Pool3d>) {
      return op.output_size();
    } else if constexpr (requires { op.output; }) {
      return require(op.output.height > 0 && op.output.width > 0),
             Ints{op.output.height, op.output.width};
    } else {
      return {op.output_size().height, op.output_size().width};
    }
  } catch (const Error& error) {
    throw Unsupported{error.what()};
  }

  [[nodiscard]] Ints sizes_with(const Ints& size) const {
    Ints sizes = sizes_;
    std::ranges::copy(size, sizes.end() - axes_);
    return sizes;
  }
  [[nodiscard]] Tensor resized(const Ints& size, at::TensorOptions options) const {
    return at::empty(sizes_with(size), options, format_);
  }

  Ints sizes_;
  Index axes_;
  at::TensorOptions options_;
  DataType type_;
  at::MemoryFormat format_ = at::MemoryFormat::Contiguous;
};

Size2d pair_of(const Ints& sizes) {
  require(sizes.size() == 1 || sizes.size() == 2);
  return {sizes.front(), sizes.back()};
}

template <Index axes>
auto max_pooling(const Images& images, const Ints& window, const Ints& stride, const Ints& padding,
                 const Ints& dilation, bool ceil_mode) {
  if constexpr (axes == 3) {
    return images.describing(Pool3d{.window = window,
                                    .pooling = Pooling::max,
                                    .padding = padding,
                                    .stride = stride,
                                    .dilation = dilation,
                                    .ceil_mode = ceil_mode});
  } else {
    return images.describing(MaxPool2d{.window = pair_of(window),
                                       .padding = pair_of(padding),
                                       .stride = pair_of(stride.empty() ? window : stride),
                                       .dilation = pair_of(dilation),
                                       .ceil_mode = ceil_mode,
                                       .indices = true});
  }
}

template <Index axes>
auto average_pooling(const Images& images, const Ints& window, const Ints& stride,
                     const Ints& padding, bool ceil_mode, bool counts_padding,
                     std::optional<Index> divisor) {
  require(!divisor, "it has a divisor of its own");
  if constexpr (axes == 3) {
    return images.describing(Pool3d{.window = window,
                                    .padding = padding,
                                    .stride = stride,
                                    .ceil_mode = ceil_mode,
                                    .count_include_pad = counts_padding});
  } else {
    return images.describing(AvgPool2d{.window = pair_of(window),
                                       .padding = pair_of(padding),
                                       .stride = pair_of(stride.empty() ? window : stride),
                                       .ceil_mode = ceil_mode,
                                       .count_include_pad = counts_padding});
  }
}

template <Index axes>
void define_windows() {
  const std::string of_maxima = c10::str("max_pool", axes, "d_with_indices"),
                    of_means = c10::str("avg_pool", axes, 'd');
  define(of_maxima, [](const Tensor& self, const Ints& window, const Ints& stride,
                       const Ints& padding, const Ints& dilation, bool ceil_mode) {
    const Images images{self, axes};
    return images.forward(max_pooling<axes>(images, window, stride, padding, dilation, ceil_mode),
                          self, true);
  });
  define(of_maxima + "_backward", [](const Tensor& grad_output, const Tensor& self,
                                     const Ints& window, const Ints& stride, const Ints& padding,
                                     const Ints& dilation, bool ceil_mode, const Tensor& indices) {
    const Images images{self, axes};
    return images.backward(max_pooling<axes>(images, window, stride, padding, dilation, ceil_mode),
                           grad_output, axes == 2 ? self : indices);
  });
  define(of_means, [](const Tensor& self, const Ints& window, const Ints& stride,
                      const Ints& padding, bool ceil_mode, bool counts_padding,
                      std::optional<Index> divisor) {
    const Images images{self, axes};
    return images.forward(
        average_pooling<axes>(images, window, stride, padding, ceil_mode, counts_padding, divisor),
        self);
  });
  define(of_means + "_backward", [](const Tensor& grad_output, const Tensor& self,
                                    const Ints& window, const Ints& stride, const Ints& padding,
                                    bool ceil_mode, bool counts_padding,
                                    std::optional<Index> divisor) {
    const Images images{self, axes};
    return images.backward(
        average_pooling<axes>(images, window, stride, padding, ceil_mode, counts_padding, divisor),
        grad_output);
  });
}

void define_adaptive(const std::string& name, Pooling pooling) {
  define(name, [pooling](const Tensor& self, const Ints& size) {
    const Images images{self, 2};
    return images.forward(
        images.describing(AdaptivePool2d{.output = pair_of(size), .pooling = pooling}), self,
        pooling == Pooling::max);
  });
}

Tensor adaptive_gradient(const Tensor& grad_output, const Tensor& self, const Tensor& indices) {
  const Images images{self, 2};
  return images.backward(images.describing(AdaptivePool2d{
                             .output = {grad_output.size(-2), grad_output.size(-1)},
                             .pooling = indices.defined() ? Pooling::max : Pooling::average}),
                         grad_output, indices);
}

Tensor unpool(const Tensor& self, const Tensor& indices, const Ints& size) {
  require(self.sizes() == indices.sizes() && self.dim() > std::ssize(size));
  const Index first = -std::ssize(size);
  Ints sizes = self.flatten(first).sizes().vec();
  sizes.back() = c10::multiply_integers(size);
  return self.new_zeros(sizes)
      .scatter_(-1, indices.flatten(first), self.flatten(first))
      .unflatten(-1, size);
}

using Scale = std::optional<double>;

Resize2d resizing(const Images& images, const Ints& size, Resize2d::Mode mode, bool aligns_corners,
                  std::array<Scale, 2> scales) {
  require(size.size() == 2);
  for (std::size_t axis = 0; axis < 2 && !aligns_corners; ++axis)
    require(
        scales[axis].value_or(0) <= 0 || *scales[axis] * static_cast<double>(images.size()[axis]) ==
                                             static_cast<double>(size[axis]),
        "its scale does not give a whole size");
  return images.describing(
      Resize2d{.output = pair_of(size), .mode = mode, .align_corners = aligns_corners});
}

Values resize_images(const Tensor& self, const Ints& size, Resize2d::Mode mode, bool aligns_corners,
                     std::array<Scale, 2> scales) {
  require(self.dim() == 4);
  const Images images{self, 2};
  return images.forward(resizing(images, size, mode, aligns_corners, scales), self);
}

Tensor resizing_gradient(const Tensor& grad_output, const Ints& size, const Ints& input_sizes,
                         Resize2d::Mode mode, bool aligns_corners, std::array<Scale, 2> scales) {
  const Images images{input_sizes, grad_output, 2};
  return images.backward(resizing(images, size, mode, aligns_corners, scales), grad_output);
}

// A row is an image of height 1.
Ints as_image(Ints sizes) {
  sizes.insert(sizes.end() - 1, 1);
  return sizes;
}

void define_resizing() {
  using enum Resize2d::Mode;
  define("upsample_nearest2d", [](const Tensor& self, const Ints& size, Scale down, Scale across) {
    return resize_images(self, size, nearest, false, {down, across});
  });
  define("upsample_nearest2d_backward", [](const Tensor& grad_output, const Ints& size,
                                           const Ints& input_sizes, Scale down, Scale across) {
    return resizing_gradient(grad_output, size, input_sizes, nearest, false, {down, across});
  });
  define("upsample_bilinear2d",
         [](const Tensor& self, const Ints& size, bool aligns, Scale down, Scale across) {
           return resize_images(self, size, bilinear, aligns, {down, across});
         });
  define("upsample_bilinear2d_backward", [](const Tensor& grad_output, const Ints& size,
                                            const Ints& input_sizes, bool aligns, Scale down,
                                            Scale across) {
    return resizing_gradient(grad_output, size, input_sizes, bilinear, aligns, {down, across});
  });
  define("upsample_nearest1d", [](const Tensor& self, const Ints& size, Scale scale) {
    return at::upsample_nearest2d(self.unsqueeze(2), as_image(size), Scale{}, scale).squeeze(2);
  });
  define("upsample_nearest1d_backward",
         [](const Tensor& grad_output, const Ints& size, const Ints& input_sizes, Scale scale) {
           return at::upsample_nearest2d_backward(grad_output.unsqueeze(2), as_image(size),
                                                  as_image(input_sizes), {}, scale)
               .squeeze(2);
         });
  define("upsample_linear1d", [](const Tensor& self, const Ints& size, bool aligns, Scale scale) {
    return at::upsample_bilinear2d(self.unsqueeze(2), as_image(size), aligns, Scale{}, scale)
        .squeeze(2);
  });
  define("upsample_linear1d_backward", [](const Tensor& grad_output, const Ints& size,
                                          const Ints& input_sizes, bool aligns, Scale scale) {
    return at::upsample_bilinear2d_backward(grad_output.unsqueeze(2), as_image(size),
                                            as_image(input_sizes), aligns, {}, scale)
        .squeeze(2);
  });
}

const Definitions pooling_kernels{[] {
  define_windows<2>();
  define_windows<3>();
  define_adaptive("_adaptive_avg_pool2d", Pooling::average);
  define_adaptive("adaptive_max_pool2d", Pooling::max);
  define("_adaptive_avg_pool2d_backward", [](const Tensor& grad_output, const Tensor& self) {
    return adaptive_gradient(grad_output, self, {});
  });
  define("adaptive_max_pool2d_backward", adaptive_gradient);
  define_resizing();
  define("max_unpool2d", unpool);
  define("max_unpool3d",
         [](const Tensor& self, const Tensor& indices, const Ints& size, const Ints& /*stride*/,
            const Ints& /*padding*/) { return unpool(self, indices, size); });
}};

}  // namespace
}  // namespace kernpick::aten
