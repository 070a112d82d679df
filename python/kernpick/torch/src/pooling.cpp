#include "images.hpp"

namespace kernpick::aten {
namespace {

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
                     const Ints& padding, bool ceil_mode, bool counts_padding) {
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

// Turns means that count the padding into sums over a divisor. The last window along an axis may
// overhang the padding, and so be shorter.
template <Index axes>
Tensor with_divisor(const Tensor& means, const Images& images, const Ints& window,
                    const Ints& stride, const Ints& padding, Index divisor) {
  const auto on_axis = [](const Ints& sizes, Index axis) {
    return sizes.at(sizes.size() == 1 ? 0 : axis);
  };
  require(divisor != 0);
  Tensor counts = means.new_ones({}, at::kFloat);
  for (Index axis = 0; axis < axes; ++axis) {
    const Tensor starts =
        positions(means.size(axis - axes), means) * on_axis(stride.empty() ? window : stride, axis);
    const Tensor room = images.size()[axis] + 2 * on_axis(padding, axis) - starts;
    counts = counts.unsqueeze(-1) * room.clamp_max(on_axis(window, axis));
  }
  return (means * (counts / divisor)).to(means.scalar_type());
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
    const auto op = average_pooling<axes>(images, window, stride, padding, ceil_mode,
                                          counts_padding || divisor);
    const Tensor means = images.forward(op, self).front().toTensor();
    return divisor ? with_divisor<axes>(means, images, window, stride, padding, *divisor) : means;
  });
  define(
      of_means + "_backward",
      [](const Tensor& grad_output, const Tensor& self, const Ints& window, const Ints& stride,
         const Ints& padding, bool ceil_mode, bool counts_padding, std::optional<Index> divisor) {
        const Images images{self, axes};
        const auto op = average_pooling<axes>(images, window, stride, padding, ceil_mode,
                                              counts_padding || divisor);
        return images.backward(
            op, divisor ? with_divisor<axes>(grad_output, images, window, stride, padding, *divisor)
                        : grad_output);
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

// A volume is pooled in two steps: each of its planes, and then the depth of an image whose rows
// are the pooled planes.
Tensor as_planes(const Tensor& volumes) {
  require((volumes.dim() == 4 || volumes.dim() == 5) && volumes.numel() > 0);
  return volumes.flatten(0, -4);
}

Tensor as_volumes(const Tensor& pooled, const Tensor& self, const Ints& size) {
  Ints sizes = self.sizes().vec();
  std::ranges::copy(size, sizes.end() - 3);
  return pooled.contiguous().view(sizes);
}

Tensor adaptive_means_3d(const Tensor& self, const Ints& size) {
  require(size.size() == 3);
  const Tensor rows = at::_adaptive_avg_pool2d(as_planes(self), {size[1], size[2]}).flatten(2);
  return as_volumes(at::_adaptive_avg_pool2d(rows, {size[0], rows.size(2)}), self, size);
}

Tensor adaptive_means_3d_gradient(const Tensor& grad_output, const Tensor& self) {
  const Tensor planes = as_planes(self), incoming = as_planes(grad_output);
  const Tensor rows =
      self.new_empty({planes.size(0), planes.size(1), incoming.size(2) * incoming.size(3)});
  const Tensor grad_rows = adaptive_gradient(incoming.flatten(2), rows, {});
  return adaptive_gradient(grad_rows.unflatten(2, incoming.sizes().slice(2)), planes, {})
      .reshape(self.sizes());
}

Values adaptive_maxima_3d(const Tensor& self, const Ints& size) {
  require(size.size() == 3);
  const Index row = size[1] * size[2];
  const auto [rows, in_plane] = at::adaptive_max_pool2d(as_planes(self), {size[1], size[2]});
  const auto [maxima, in_rows] = at::adaptive_max_pool2d(rows.flatten(2), {size[0], row});
  const Tensor depths = in_rows.floor_divide(row);
  const Tensor indices =
      in_plane.flatten(2).gather(1, depths).add(depths, self.size(-2) * self.size(-1));
  return {as_volumes(maxima, self, size), as_volumes(indices, self, size)};
}

Tensor adaptive_maxima_3d_gradient(const Tensor& grad_output, const Tensor& self,
                                   const Tensor& indices) {
  Tensor gradient = self.new_zeros(self.sizes());
  gradient.flatten(-3).scatter_add_(-1, indices.flatten(-3), grad_output.flatten(-3));
  return gradient;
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

const Definitions pooling_kernels{[] {
  define_windows<2>();
  define_windows<3>();
  define_adaptive("_adaptive_avg_pool2d", Pooling::average);
  define_adaptive("adaptive_max_pool2d", Pooling::max);
  define("_adaptive_avg_pool2d_backward", [](const Tensor& grad_output, const Tensor& self) {
    return adaptive_gradient(grad_output, self, {});
  });
  define("adaptive_max_pool2d_backward", adaptive_gradient);
  define("_adaptive_avg_pool3d", adaptive_means_3d);
  define("_adaptive_avg_pool3d_backward", adaptive_means_3d_gradient);
  define("adaptive_max_pool3d", adaptive_maxima_3d);
  define("adaptive_max_pool3d_backward", adaptive_maxima_3d_gradient);
  define("max_unpool2d", unpool);
  define("max_unpool3d",
         [](const Tensor& self, const Tensor& indices, const Ints& size, const Ints& /*stride*/,
            const Ints& /*padding*/) { return unpool(self, indices, size); });
}};

}  // namespace
}  // namespace kernpick::aten
