// Sampling images and volumes at the points of a grid. Each neighbour of a point takes one gather.
#include <ATen/native/GridSamplerUtils.h>

#include "indexing.hpp"

namespace kernpick::aten {
namespace {

using Interpolation = at::native::detail::GridSamplerInterpolation;
using Border = at::native::detail::GridSamplerPadding;

// A function of each point's coordinate, with its derivative.
struct Sloped {
  Tensor value, slope;
};

// The weights of the neighbours along an axis, for points that lie `past` the one before them.
std::vector<Sloped> linear_weights(const Tensor& past) {
  return {{1 - past, past.new_full({}, -1)}, {past, past.new_ones({})}};
}

std::vector<Sloped> cubic_weights(const Tensor& past) {
  constexpr double a = -0.75;  // Keys's parameter
  const auto inner = [](const Tensor& t) {
    return Sloped{1 + t * t * ((a + 2) * t - (a + 3)), t * (3 * (a + 2) * t - 2 * (a + 3))};
  };
  const auto outer = [](const Tensor& t) {
    return Sloped{a * t * (1 - t).square(), a * (1 - t) * (1 - 3 * t)};
  };
  const auto mirrored = [](const Sloped& weight) { return Sloped{weight.value, -weight.slope}; };
  return {outer(past), inner(past), mirrored(inner(1 - past)), mirrored(outer(1 - past))};
}

// One neighbour of each point, along the axes so far. Each tensor is [batch][1][points].
struct Neighbour {
  Tensor index, is_outside, weight;
  std::vector<Tensor> slopes;  // of the weight, by each coordinate; only if they are wanted
};

// With one more axis, of `size` pixels.
Neighbour extended(const Neighbour& outer, const Neighbour& inner, Index size) {
  Neighbour both{inner.index.add(outer.index, size),
                 outer.is_outside | inner.is_outside,
                 outer.weight * inner.weight,
                 {}};
  for (const Tensor& slope : outer.slopes) both.slopes.push_back(slope * inner.weight);
  for (const Tensor& slope : inner.slopes) both.slopes.push_back(slope * outer.weight);
  return both;
}

struct SampledAxis {
  Index size;
  Interpolation interpolation;
  Border border;
  bool aligns_corners;

  [[nodiscard]] std::vector<Neighbour> neighbours_of(const Tensor& coordinates,
                                                     bool wants_slopes) const {
    const Tensor pixels = (coordinates + 1) * (span() / 2) + start();
    // A cubic filter applies the border to each neighbour, and the others to the point.
    const bool is_cubic = interpolation == Interpolation::Bicubic;
    const Sloped point = is_cubic ? unmoved(pixels) : within_border(pixels);
    std::vector<Neighbour> neighbours;
    const auto add = [&](const Tensor& place, const Sloped& weight) {
      const Tensor is_outside = ~((place >= 0) & (place < size));
      neighbours.push_back(
          {place.masked_fill(is_outside, 0).to(at::kLong), is_outside, weight.value, {}});
      if (wants_slopes) neighbours.back().slopes = {weight.slope * point.slope * (span() / 2)};
    };
    if (interpolation == Interpolation::Nearest) {
      add(point.value.round(), {pixels.new_ones({}), pixels.new_zeros({})});
      return neighbours;
    }
    const Tensor before = point.value.floor(), past = point.value - before;
    for (Index step = 0;
         const Sloped& weight : is_cubic ? cubic_weights(past) : linear_weights(past)) {
      add(is_cubic ? within_border(before + (step - 1)).value : before + step, weight);
      ++step;
    }
    return neighbours;
  }

 private:
  // In pixels: where the coordinate -1 lies, and how far it is from there to 1.
  [[nodiscard]] double start() const { return aligns_corners ? 0 : -0.5; }
  [[nodiscard]] double span() const {
    return static_cast<double>(aligns_corners ? size - 1 : size);
  }

  static Sloped unmoved(const Tensor& pixels) { return {pixels, pixels.new_ones({})}; }

  [[nodiscard]] Sloped reflected(const Tensor& pixels) const {
    const Tensor offset = pixels - start(), phase = offset.abs().fmod(2 * span());
    return {at::minimum(phase, 2 * span() - phase) + start(),
            offset.sign() * (span() - phase).sign()};
  }

  [[nodiscard]] Sloped within_border(const Tensor& pixels) const {
    if (border == Border::Zeros) return unmoved(pixels);
    const auto [value, slope] =
        border == Border::Reflection && size > 1 ? reflected(pixels) : unmoved(pixels);
    return {value.clamp(0, size - 1), slope * ((value > 0) & (value < size - 1))};
  }
};

class Sampler {
 public:
  Sampler(Index axes, const Tensor& input, const Tensor& grid, Index interpolation, Index border,
          bool aligns_corners, bool wants_slopes)
      : input_sizes_(input.sizes().vec()) {
    std::ignore = layer_type({input, grid});
    require(input.dim() == axes + 2 && grid.dim() == axes + 2 && grid.size(0) == input.size(0) &&
            grid.size(-1) == axes && input.numel() > 0 && grid.numel() > 0);
    require(interpolation >= 0 && interpolation <= 2 && border >= 0 && border <= 2);
    pixels_ = input.flatten(2);
    // A point lists its coordinates from the last axis to the first.
    const Tensor points = widened(grid).flatten(1, -2).unsqueeze(1);
    for (Index axis = 0; axis < axes; ++axis) {
      const SampledAxis sampled{input.size(2 + axis), Interpolation(interpolation), Border(border),
                                aligns_corners};
      by_axis_.push_back(sampled.neighbours_of(points.select(-1, axes - 1 - axis), wants_slopes));
    }
  }

  // They are combined one at a time, as all would take much memory.
  void for_each_neighbour(const std::function<void(const Neighbour&)>& visit) const {
    for (const Neighbour& first : by_axis_.front()) visit_from(1, first, visit);
  }

  // [batch][channels][points]
  [[nodiscard]] Tensor values_at(const Neighbour& neighbour) const {
    return gathered(pixels_, 2, neighbour.index).masked_fill_(neighbour.is_outside, 0);
  }

 private:
  void visit_from(std::size_t axis, const Neighbour& so_far,
                  const std::function<void(const Neighbour&)>& visit) const {
    if (axis == by_axis_.size()) return visit(so_far);
    for (const Neighbour& next : by_axis_[axis])
      visit_from(axis + 1, extended(so_far, next, input_sizes_[2 + axis]), visit);
  }

  Ints input_sizes_;
  Tensor pixels_;
  std::vector<std::vector<Neighbour>> by_axis_;
};

template <Index axes>
Tensor sample(const Tensor& input, const Tensor& grid, Index interpolation, Index border,
              bool aligns_corners) {
  const Sampler sampler{axes, input, grid, interpolation, border, aligns_corners, false};
  const at::IntArrayRef size = grid.sizes().slice(1, axes);
  const Tensor output =
      input.new_zeros({input.size(0), input.size(1), c10::multiply_integers(size)}, at::kFloat);
  sampler.for_each_neighbour(
      [&](const Neighbour& each) { output.addcmul_(sampler.values_at(each), each.weight); });
  return output.unflatten(2, size).to(input.scalar_type());
}

template <Index axes>
Values sample_backward(const Tensor& grad_output, const Tensor& input, const Tensor& grid,
                       Index interpolation, Index border, bool aligns_corners,
                       std::array<bool, 2> wanted) {
  const Sampler sampler{axes, input, grid, interpolation, border, aligns_corners, wanted[1]};
  const Tensor incoming = in_float32(grad_output).flatten(2);
  const Tensor grad_input = wanted[0] ? incoming.new_zeros(input.sizes()) : Tensor{},
               grad_points = incoming.new_zeros({grid.size(0), 1, incoming.size(2), axes});
  sampler.for_each_neighbour([&](const Neighbour& each) {
    if (wanted[0])
      scatter_into(grad_input.flatten(2), 2, each.index,
                   (incoming * each.weight).masked_fill_(each.is_outside, 0),
                   Scatter::Function::add);
    if (!wanted[1]) return;
    const Tensor grad_weight = (sampler.values_at(each) * incoming).sum(1, true);
    for (Index axis = 0; axis < axes; ++axis)
      grad_points.select(-1, axes - 1 - axis).addcmul_(grad_weight, each.slopes[axis]);
  });
  return {wanted[0] ? grad_input.to(input.scalar_type()) : Tensor{},
          grad_points.view(grid.sizes()).to(grid.scalar_type())};
}

const Definitions sampling_kernels{[] {
  define("grid_sampler_2d", sample<2>);
  define("grid_sampler_3d", sample<3>);
  define("grid_sampler_2d_backward", sample_backward<2>);
  define("grid_sampler_3d_backward", sample_backward<3>);
}};

}  // namespace
}  // namespace kernpick::aten
