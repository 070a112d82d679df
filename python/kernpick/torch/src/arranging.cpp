// Joining, flipping and padding tensors, and those that are made from their own positions.
#include <ATen/WrapDimUtilsMulti.h>
#include <ATen/native/TypeProperties.h>

#include <cmath>

#include "bundles.hpp"
#include "kernels.hpp"

namespace kernpick::aten {
namespace {

Tensor concatenate(std::vector<Tensor> parts, Index axis) {
  require(!parts.empty());
  const at::TensorOptions options = parts.front().options().dtype(at::native::result_type(parts));
  std::erase_if(parts, [](const Tensor& part) { return part.dim() == 1 && part.numel() == 0; });
  if (parts.empty()) return at::empty({0}, options);
  require(parts.front().dim() > 0);
  axis = at::maybe_wrap_dim(axis, parts.front().dim());
  Ints sizes = parts.front().sizes().vec();
  at::MemoryFormat format = parts.front().suggest_memory_format();
  Index total = 0;
  for (const Tensor& part : parts) {
    TORCH_CHECK(part.device() == options.device(),
                "Expected all tensors to be on the same device, but found ", options.device(),
                " and ", part.device());
    require(part.dim() == std::ssize(sizes));
    total += sizes[axis] = part.size(axis);
    require(part.sizes() == at::IntArrayRef{sizes});
    if (part.suggest_memory_format() != format) format = at::MemoryFormat::Contiguous;
  }
  sizes[axis] = total;
  Tensor whole = at::empty(sizes, options, format);
  const auto is_one_stretch = [&](const Tensor& part) {
    return is_worth_bundling(part) && part.scalar_type() == whole.scalar_type() &&
           part.is_contiguous();
  };
  if (parts.size() > 2 && whole.is_contiguous() &&
      c10::size_to_dim_(static_cast<int>(axis), sizes) == 1 &&
      std::ranges::all_of(parts, is_one_stretch)) {
    join(parts, whole);
    return whole;
  }
  for (Index first = 0; const Tensor& part : parts)
    whole.narrow(axis, std::exchange(first, first + part.size(axis)), part.size(axis)).copy_(part);
  return whole;
}

Tensor flipped(const Tensor& self, const Ints& axes) {
  const auto flips = at::dim_list_to_bitset(axes, self.dim());
  Tensor result = self;
  for (Index axis = 0; axis < self.dim(); ++axis) {
    if (flips[axis] && self.size(axis) > 1)
      result = result.index_select(axis, self.size(axis) - 1 - positions(self.size(axis), self));
  }
  return result.is_same(self) ? self.clone() : result;
}

// Each element's column less its row.
Tensor diagonals(Index rows, Index columns, const Tensor& beside) {
  return positions(columns, beside) - positions(rows, beside).unsqueeze(1);
}

Tensor diagonals_of(const Tensor& matrices) {
  require(matrices.dim() >= 2);
  return diagonals(matrices.size(-2), matrices.size(-1), matrices);
}

Tensor range_of(const Scalar& start, const Scalar& end, const Scalar& step, const Out& out) {
  std::ignore = type_of(out.scalar_type());
  const double length = (end.toDouble() - start.toDouble()) / step.toDouble();
  require(std::isfinite(length) && length >= 0 &&
          (out.is_floating_point() || !(start.isFloatingPoint() || step.isFloatingPoint())));
  Tensor values = positions(static_cast<Index>(std::ceil(length)), out);
  if (!step.equal(1)) values = values * step;
  return start.equal(0) ? values : values + start;
}

// Each half counts from its own end, so that both ends are exact.
Tensor evenly_spaced(const Scalar& start, const Scalar& end, Index count, const Out& out) {
  require(out.is_floating_point() && is_supported(out.scalar_type()) && count >= 0);
  const Tensor steps = positions(count, out);
  const double step =
      count > 1 ? (end.toDouble() - start.toDouble()) / static_cast<double>(count - 1) : 0;
  return at::where(steps < std::max<Index>(count / 2, 1), steps * step + start,
                   (steps - (count - 1)) * step + end);
}

// For each place along a padded axis, the one that it repeats.
Tensor padding_sources(const Tensor& self, Index axis, Index before, Index after, bool reflects) {
  const Index size = self.size(axis), last = size - 1;
  require(self.numel() > 0 && size + before + after > 0 &&
          (!reflects || std::max(before, after) < size));
  const Tensor places = positions(size + before + after, self) - before;
  return reflects ? last - (places.abs() - last).abs() : places.clamp(0, last);
}

void define_padding(const std::string& name, Index axes, bool reflects) {
  const auto sources = [=](const Tensor& self, const Ints& padding, Index from_last) {
    require(std::ssize(padding) == 2 * axes && (self.dim() == axes + 1 || self.dim() == axes + 2));
    return padding_sources(self, -1 - from_last, padding[2 * from_last], padding[2 * from_last + 1],
                           reflects);
  };
  define(name, [=](const Tensor& self, const Ints& padding) {
    Tensor padded = self;
    for (Index i = 0; i < axes; ++i)
      padded = padded.index_select(-1 - i, sources(self, padding, i));
    return padded;
  });
  define(name + "_backward", [=](Tensor gradient, const Tensor& self, const Ints& padding) {
    for (Index i = 0; i < axes; ++i) {
      Ints sizes = gradient.sizes().vec();
      sizes.end()[-1 - i] = self.size(-1 - i);
      gradient = gradient.new_zeros(sizes).index_add_(-1 - i, sources(self, padding, i), gradient);
    }
    return gradient;
  });
}

Tensor fold_windows(const Tensor& gradient, const Ints& sizes, Index axis, Index window,
                    Index step) {
  if (sizes.empty()) return gradient.sum();
  axis = at::maybe_wrap_dim(axis, std::ssize(sizes));
  return gradient.new_zeros(sizes).index_add_(
      axis, positions(sizes[axis], gradient).unfold(0, window, step).flatten(),
      gradient.movedim(-1, axis + 1).flatten(axis, axis + 1));
}

Tensor patches_of(const Tensor& images, const Ints& filter, const Ints& dilation,
                  const Ints& padding, const Ints& stride) {
  for (const Ints* each : {&filter, &dilation, &padding, &stride})
    require(each->size() == 2 && std::ranges::min(*each) >= (each == &padding ? 0 : 1));
  require((images.dim() == 3 || images.dim() == 4) && images.numel() > 0);
  Tensor patches = at::constant_pad_nd(images, {padding[1], padding[1], padding[0], padding[0]});
  for (const std::size_t i : {0, 1})
    patches = patches.unfold(-2, (filter[i] - 1) * dilation[i] + 1, stride[i])
                  .slice(-1, {}, {}, dilation[i]);
  // From rows, columns and taps to taps, rows and columns.
  return patches.flatten(-2)
      .movedim(-1, -3)
      .clone(at::MemoryFormat::Contiguous)
      .flatten(-2)
      .flatten(-3, -2);
}

// The patches of an image of positions, counted from 1, say where each element goes. The padding's
// go to 0.
Tensor add_patches(const Tensor& patches, const Ints& size, const Ints& filter,
                   const Ints& dilation, const Ints& padding, const Ints& stride) {
  require(size.size() == 2 && (patches.dim() == 2 || patches.dim() == 3));
  const Index pixels = size[0] * size[1];
  const Tensor places = patches_of(positions(pixels, patches).view({1, size[0], size[1]}) + 1,
                                   filter, dilation, padding, stride);
  require(patches.size(-1) == places.size(1) && patches.size(-2) % places.size(0) == 0);
  const Tensor by_channel = patches.unflatten(-2, {-1, places.size(0)}).flatten(-2);
  Ints sizes = by_channel.sizes().vec();
  sizes.back() = pixels + 1;
  return patches.new_zeros(sizes)
      .index_add_(-1, places.flatten(), by_channel)
      .narrow(-1, 1, pixels)
      .unflatten(-1, size)
      .contiguous();
}

const Definitions arranging_kernels{[] {
  define_as_on_the_cpu({"roll"});
  define("cat", concatenate);
  define("flip", flipped);
  define("tril", [](const Tensor& self, Index diagonal) {
    return self.masked_fill(diagonals_of(self) > diagonal, 0);
  });
  define("triu", [](const Tensor& self, Index diagonal) {
    return self.masked_fill(diagonals_of(self) < diagonal, 0);
  });
  define("eye", [](Index rows, const Out& out) {
    return require(rows >= 0), diagonals(rows, rows, out) == 0;
  });
  define("eye", [](Index rows, Index columns, const Out& out) {
    return require(rows >= 0 && columns >= 0), diagonals(rows, columns, out) == 0;
  });
  define("arange", range_of);
  define("linspace", evenly_spaced);
  define("logspace",
         [](const Scalar& start, const Scalar& end, Index count, double base, const Out& out) {
           return at::pow(base, evenly_spaced(start, end, count, out));
         });
  for (const Index axes : {1, 2, 3}) {
    define_padding(c10::str("reflection_pad", axes, 'd'), axes, true);
    define_padding(c10::str("replication_pad", axes, 'd'), axes, false);
  }
  define("channel_shuffle", [](const Tensor& self, Index groups) {
    require(self.dim() > 2 && groups > 0 && self.size(1) % groups == 0);
    return self.unflatten(1, {groups, self.size(1) / groups})
        .transpose(1, 2)
        .clone(at::MemoryFormat::Contiguous)
        .view(self.sizes())
        .contiguous(self.suggest_memory_format());
  });
  define("unfold_backward", fold_windows);
  define("im2col", patches_of);
  define("col2im", add_patches);
}};

}  // namespace
}  // namespace kernpick::aten
