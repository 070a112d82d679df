// Resizing. What Resize2d does not take is done an axis at a time, by a table of taps.
#include <ATen/native/UpSample.h>

#include <cmath>

#include "images.hpp"

namespace kernpick::aten {
namespace {

using Scale = std::optional<double>;

enum class Filter { nearest, nearest_exact, linear, cubic, linear_antialiased, cubic_antialiased };

constexpr bool interpolates(Filter filter) {
  return filter != Filter::nearest && filter != Filter::nearest_exact;
}

struct Tap {
  Index source;
  float weight = 1;
};

// One axis of a resizing. Places are found by PyTorch's own functions, so that they round alike.
struct Stretch {
  Filter filter;
  Index input, output;
  bool aligns_corners;
  Scale scale;

  [[nodiscard]] bool follows_from_sizes() const {
    return aligns_corners || scale.value_or(0) <= 0 ||
           *scale * static_cast<double>(input) == static_cast<double>(output);
  }

  [[nodiscard]] std::vector<Tap> taps_of(Index place) const {
    switch (filter) {
      case Filter::nearest:
        return {{at::native::nearest_idx(place, input, output, scale)}};
      case Filter::nearest_exact:
        return {{at::native::nearest_exact_idx(place, input, output, scale)}};
      case Filter::linear:
        return linear_taps(place);
      case Filter::cubic:
        return cubic_taps(place);
      default:
        return antialiased_taps(place);
    }
  }

 private:
  [[nodiscard]] float step() const {
    return at::native::area_pixel_compute_scale<float>(input, output, aligns_corners, scale);
  }

  [[nodiscard]] std::vector<Tap> linear_taps(Index place) const {
    Tap before{}, after{};
    at::native::compute_source_index_and_lambda(before.source, after.source, before.weight,
                                                after.weight, step(), place, input, output,
                                                aligns_corners);
    return {before, after};
  }

  [[nodiscard]] std::vector<Tap> cubic_taps(Index place) const {
    const float centre =
        at::native::area_pixel_compute_source_index(step(), place, aligns_corners, /*cubic=*/true);
    std::array<float, 4> weights{};
    at::native::get_cubic_upsample_coefficients(weights.data(), centre - std::floor(centre));
    std::vector<Tap> taps;
    taps.reserve(weights.size());
    for (auto source = static_cast<Index>(std::floor(centre)) - 1; const float weight : weights)
      taps.push_back({std::clamp<Index>(source++, 0, input - 1), weight});
    return taps;
  }

  // When it shrinks, the filter widens to match. It is cut at the edges, and then sums to 1.
  [[nodiscard]] std::vector<Tap> antialiased_taps(Index place) const {
    if (input == output) return {{place}};
    const float centre = step() * (static_cast<float>(place) + 0.5F),
                width = std::max(step(), 1.0F),
                reach = filter == Filter::linear_antialiased ? width : 2 * width;
    const Index first = std::clamp<Index>(std::lround(centre - reach), 0, input - 1),
                end = std::clamp<Index>(std::lround(centre + reach), first + 1, input);
    std::vector<Tap> taps;
    float total = 0;
    for (Index source = first; source < end; ++source) {
      taps.push_back({source, antialiased_weight(
                                  std::abs(static_cast<float>(source) + 0.5F - centre) / width)});
      total += taps.back().weight;
    }
    for (Tap& tap : taps) tap.weight /= total == 0 ? 1 : total;
    return taps;
  }

  [[nodiscard]] float antialiased_weight(float distance) const {
    constexpr float sharpness = -0.5F;
    if (filter == Filter::linear_antialiased) return std::max(1 - distance, 0.0F);
    return distance < 1 ? at::native::cubic_convolution1(distance, sharpness)
                        : at::native::cubic_convolution2(std::min(distance, 2.0F), sharpness);
  }
};

// The taps of one axis on the device. Each output has as many, so some may have no weight.
class TapTable {
 public:
  TapTable(const Stretch& stretch, Index axis, const Tensor& model)
      : axis_(axis), input_(stretch.input) {
    std::vector<std::vector<Tap>> rows(stretch.output);
    for (Index place = 0; place < stretch.output; ++place) rows[place] = stretch.taps_of(place);
    const Index taps = std::ssize(std::ranges::max(rows, {}, &std::vector<Tap>::size));
    Ints sources;
    std::vector<float> weights;
    for (std::vector<Tap>& row : rows) {
      row.resize(taps, {row.back().source, 0});
      for (const Tap& tap : row) {
        sources.push_back(tap.source);
        weights.push_back(tap.weight);
      }
    }
    sources_ = at::tensor(sources).to(model.device());
    if (interpolates(stretch.filter))
      weights_ = along(axis, at::tensor(weights).to(model.device()), model.dim())
                     .unflatten(axis, {stretch.output, taps});
  }

  [[nodiscard]] Tensor forward(const Tensor& input) const {
    Tensor taken = input.index_select(axis_, sources_);
    if (!weights_.defined()) return taken;
    return widened(taken)
        .unflatten(axis_, weights_.sizes().slice(axis_, 2))
        .mul_(weights_)
        .sum(axis_ + 1);
  }

  [[nodiscard]] Tensor backward(const Tensor& grad_output) const {
    const Tensor shares =
        weights_.defined() ? (grad_output.unsqueeze(axis_ + 1) * weights_).flatten(axis_, axis_ + 1)
                           : grad_output;
    Ints sizes = shares.sizes().vec();
    sizes[axis_] = input_;
    return shares.new_zeros(sizes).index_add_(axis_, sources_, shares);
  }

 private:
  Index axis_, input_;
  Tensor sources_, weights_;
};

class Resizing {
 public:
  Resizing(Filter filter, at::IntArrayRef input_sizes, const Ints& size, bool aligns_corners,
           const std::vector<Scale>& scales)
      : input_sizes_(input_sizes.vec()) {
    require(size.size() == scales.size() && input_sizes.size() == size.size() + 2 &&
            std::ranges::min(size) > 0 && std::ranges::min(input_sizes) > 0);
    for (std::size_t axis = 0; axis < size.size(); ++axis)
      axes_.push_back({filter, input_sizes[axis + 2], size[axis], aligns_corners, scales[axis]});
  }

  [[nodiscard]] Tensor forward(const Tensor& input) const {
    if (interpolates(axes_.front().filter)) std::ignore = layer_type({input});
    if (!suits_resize2d(input)) return by_taps(input, &TapTable::forward);
    const Tensor given = as_images(input);
    const Images images{given, 2};
    return from_images(images.forward(images.describing(descriptor()), given).front().toTensor());
  }

  [[nodiscard]] Tensor backward(const Tensor& grad_output) const {
    Ints sizes = input_sizes_;
    std::ranges::transform(axes_, sizes.begin() + 2, &Stretch::output);
    require(grad_output.sizes() == at::IntArrayRef{sizes} && grad_output.is_floating_point());
    if (!suits_resize2d(grad_output)) return by_taps(grad_output, &TapTable::backward);
    const Tensor incoming = as_images(grad_output);
    const Images images{
        {sizes[0], sizes[1], is_row() ? 1 : axes_.front().input, axes_.back().input}, incoming, 2};
    return from_images(images.backward(images.describing(descriptor()), incoming));
  }

 private:
  [[nodiscard]] bool suits_resize2d(const Tensor& tensor) const {
    const Filter filter = axes_.front().filter;
    return (filter == Filter::nearest || filter == Filter::linear) && axes_.size() <= 2 &&
           tensor.is_floating_point() && std::ranges::all_of(axes_, &Stretch::follows_from_sizes);
  }

  [[nodiscard]] Resize2d descriptor() const {
    const Stretch& across = axes_.back();
    return {.output = {is_row() ? 1 : axes_.front().output, across.output},
            .mode = across.filter == Filter::nearest ? Resize2d::Mode::nearest
                                                     : Resize2d::Mode::bilinear,
            .align_corners = across.aligns_corners};
  }

  // A row is an image of height 1.
  [[nodiscard]] bool is_row() const { return axes_.size() == 1; }
  [[nodiscard]] Tensor as_images(const Tensor& tensor) const {
    return is_row() ? tensor.unsqueeze(2) : tensor;
  }
  [[nodiscard]] Tensor from_images(const Tensor& images) const {
    return is_row() ? images.squeeze(2) : images;
  }

  [[nodiscard]] Tensor by_taps(const Tensor& given,
                               Tensor (TapTable::*direction)(const Tensor&) const) const {
    Tensor result = given;
    for (Index axis = 2; const Stretch& stretch : axes_)
      result = (TapTable{stretch, axis++, given}.*direction)(result);
    return result.to(given.scalar_type()).contiguous(given.suggest_memory_format());
  }

  Ints input_sizes_;
  std::vector<Stretch> axes_;
};

// The operations have a scale for each axis. Only those that interpolate can align the corners.
template <class... Scales>
void define_nearest(const std::string& name, Filter filter) {
  define(name, [filter](const Tensor& self, const Ints& size, Scales... scales) {
    return Resizing{filter, self.sizes(), size, false, {scales...}}.forward(self);
  });
  define(name + "_backward", [filter](const Tensor& grad_output, const Ints& size,
                                      const Ints& input_sizes, Scales... scales) {
    return Resizing{filter, input_sizes, size, false, {scales...}}.backward(grad_output);
  });
}

template <class... Scales>
void define_interpolating(const std::string& name, Filter filter) {
  define(name,
         [filter](const Tensor& self, const Ints& size, bool aligns_corners, Scales... scales) {
           return Resizing{filter, self.sizes(), size, aligns_corners, {scales...}}.forward(self);
         });
  define(name + "_backward", [filter](const Tensor& grad_output, const Ints& size,
                                      const Ints& input_sizes, bool aligns_corners,
                                      Scales... scales) {
    return Resizing{filter, input_sizes, size, aligns_corners, {scales...}}.backward(grad_output);
  });
}

const Definitions resizing_kernels{[] {
  for (const auto& [name, filter] :
       {std::pair<std::string, Filter>{"upsample_nearest", Filter::nearest},
        {"_upsample_nearest_exact", Filter::nearest_exact}}) {
    define_nearest<Scale>(name + "1d", filter);
    define_nearest<Scale, Scale>(name + "2d", filter);
    define_nearest<Scale, Scale, Scale>(name + "3d", filter);
  }
  define_interpolating<Scale>("upsample_linear1d", Filter::linear);
  define_interpolating<Scale, Scale>("upsample_bilinear2d", Filter::linear);
  define_interpolating<Scale, Scale, Scale>("upsample_trilinear3d", Filter::linear);
  define_interpolating<Scale, Scale>("upsample_bicubic2d", Filter::cubic);
  define_interpolating<Scale, Scale>("_upsample_bilinear2d_aa", Filter::linear_antialiased);
  define_interpolating<Scale, Scale>("_upsample_bicubic2d_aa", Filter::cubic_antialiased);
}};

}  // namespace
}  // namespace kernpick::aten
