// Gathers and scatters along one axis.
#include "indexing.hpp"

#include <ATen/MemoryOverlap.h>

namespace kernpick::aten {
namespace {

using Scattering = Scatter::Function;

// PyTorch lets a tensor be larger than its indices, and the library does not.
Tensor cut_to(const Tensor& indices, const Tensor& tensor, std::optional<Index> but_along = {}) {
  Tensor cut = with_an_axis(tensor);
  require(cut.dim() == indices.dim());
  for (Index axis = 0; axis < cut.dim(); ++axis) {
    if (axis == but_along || cut.size(axis) == indices.size(axis)) continue;
    require(cut.size(axis) > indices.size(axis));
    cut = cut.narrow(axis, 0, indices.size(axis));
  }
  return cut;
}

Tensor to_be_changed(const Tensor& self, const Out& out) {
  return out.is_same(self) ? self : self.clone();
}

Tensor on_device_of(const Tensor& self, const Tensor& value) {
  return value.is_cpu() && value.dim() == 0 ? at::scalar_tensor(value.item(), self.options())
                                            : value;
}

Tensor scatter_elements(const Tensor& self, Index axis, const Tensor& index, const Tensor& source,
                        Scattering function, const Out& out) {
  axis = at::maybe_wrap_dim(axis, self.dim());
  const Tensor indices = with_an_axis(index);
  Tensor output = to_be_changed(self, out);
  if (indices.numel() > 0)
    scatter_into(cut_to(indices, output, axis), axis, indices,
                 scattered_part(self, indices, source), function);
  return output;
}

Tensor scatter_slices(const Tensor& self, Index axis, const Tensor& index, const Tensor& source,
                      Scattering function, const Out& out) {
  axis = at::maybe_wrap_dim(axis, self.dim());
  const Ints sizes = sizes_of_slices(self, axis, index);
  require(index.dim() <= 1 && (source.dim() == 0 || source.sizes() == at::IntArrayRef{sizes}));
  Tensor output = to_be_changed(self, out);
  if (index.numel() > 0)
    scatter_into(with_an_axis(output), axis, along(axis, index, self.dim()), source.expand(sizes),
                 function);
  return output;
}

// How many of a sorted row come before each value, found a bit at a time.
Tensor search_sorted(const Tensor& given, const Tensor& wanted, bool gives_int32, bool is_right,
                     const std::optional<std::string>& side, const Tensor& order) {
  require(given.numel() > 0 && given.dim() > 0 &&
          (!side || side == "right" || (side == "left" && !is_right)));
  const Tensor sorted = order.defined() ? given.gather(-1, order) : given;
  const Tensor values = sorted.dim() == 1 ? wanted.to(sorted.device()).flatten() : wanted;
  const Index count = sorted.size(-1);
  Tensor before = at::zeros(values.sizes(), sorted.options().dtype(at::kLong));
  for (auto step = static_cast<Index>(std::bit_floor(static_cast<std::size_t>(count))); step > 0;
       step /= 2) {
    const Tensor further = before + step, probe = sorted.gather(-1, further.clamp_max(count) - 1);
    before = at::where(
        (further > count) | (is_right || side == "right" ? probe > values : probe >= values),
        before, further);
  }
  return before.view(wanted.sizes()).to(gives_int32 ? at::kInt : at::kLong);
}

const Definitions indexing_kernels{[] {
  define("gather",
         [](const Tensor& self, Index axis, const Tensor& index, bool /*has_sparse_gradient*/) {
           axis = at::maybe_wrap_dim(axis, self.dim());
           require(index.numel() > 0);
           return gathered(cut_to(with_an_axis(index), self, axis), axis, with_an_axis(index))
               .view(index.sizes());
         });
  define("index_select", [](const Tensor& self, Index axis, const Tensor& index) {
    axis = at::maybe_wrap_dim(axis, self.dim());
    require(index.dim() <= 1 && (self.dim() > 0 || index.numel() == 1));
    const Tensor slices = gathered(with_an_axis(self), axis, along(axis, index, self.dim()));
    return self.dim() == 0 ? slices.squeeze() : slices;
  });
  define("take", [](const Tensor& self, const Tensor& index) {
    return gathered(self.flatten(), 0, index.flatten()).view(index.sizes());
  });
  for (const auto& [name, each] :
       {std::pair{"scatter", Scattering::copy}, {"scatter_add", Scattering::add}})
    define(name, [function = each](const Tensor& self, Index axis, const Tensor& index,
                                   const Tensor& source, const Out& out) {
      return scatter_elements(self, axis, index, source, function, out);
    });
  define("index_add", [](const Tensor& self, Index axis, const Tensor& index, const Tensor& source,
                         const Scalar& alpha, const Out& out) {
    return scatter_slices(self, axis, index,
                          alpha.equal(1) ? source : (source * alpha).to(source.scalar_type()),
                          Scattering::add, out);
  });
  for (const char* name : {"index_copy", "index_fill_"})
    define(name, [](const Tensor& self, Index axis, const Tensor& index, const Tensor& source,
                    const Out& out) {
      return scatter_slices(self, axis, index, on_device_of(self, source), Scattering::copy, out);
    });
  define("put_", [](const Tensor& self, const Tensor& index, const Tensor& source, bool adds) {
    return scatter_slices(self.flatten(), 0, index.flatten(), source.flatten(),
                          adds ? Scattering::add : Scattering::copy, {})
        .view(self.sizes());
  });
  define("searchsorted", search_sorted);
  define("bucketize",
         [](const Tensor& values, const Tensor& boundaries, bool gives_int32, bool is_right) {
           require(boundaries.dim() == 1);
           return search_sorted(boundaries, values, gives_int32, is_right, {}, {});
         });
  define("isin", [](const Tensor& elements, const Tensor& tested, bool /*are_unique*/,
                    bool inverts) {
    constexpr Index most_pairs = 1 << 28;
    require(elements.numel() * tested.numel() <= most_pairs, "its sets are large");
    const Tensor found = elements.is_cpu() ? (tested == elements).any()
                         : tested.is_cpu() ? elements == tested
                                           : (elements.unsqueeze(-1) == tested.flatten()).any(-1);
    return inverts ? ~found : found;
  });
}};

}  // namespace

Tensor with_an_axis(const Tensor& tensor) {
  return tensor.dim() == 0 ? tensor.unsqueeze(0) : tensor;
}

Ints sizes_of_slices(const Tensor& self, Index axis, const Tensor& index) {
  Ints sizes = with_an_axis(self).sizes().vec();
  sizes[axis] = index.numel();
  return sizes;
}

Tensor scattered_part(const Tensor& self, const Tensor& indices, const Tensor& source) {
  return source.is_cpu() ? on_device_of(self, source).expand_as(indices) : cut_to(indices, source);
}

Tensor gathered(const Tensor& input, Index axis, const Tensor& indices) {
  const Gather op{.input = strided(input),
                  .indices = strided(indices),
                  .axis = axis,
                  .type = type_of(input.scalar_type())};
  Ints sizes = input.sizes().vec();
  for (Index each = 0; each < input.dim(); ++each)
    sizes[each] = each == axis ? indices.size(axis) : std::max(sizes[each], indices.size(each));
  Tensor output = input.new_empty(sizes);
  run_on<Forward<Gather>>(input, op, {memory(input), memory(indices), memory(output)});
  return output;
}

void scatter_into(const Tensor& output, Index axis, const Tensor& indices, const Tensor& input,
                  Scatter::Function function) {
  require(input.scalar_type() == output.scalar_type());
  at::assert_no_internal_overlap(output);
  const auto apart = [&](const Tensor& each) {
    return may_overlap(each, output) ? each.clone() : each;
  };
  const Tensor source = apart(input), places = apart(indices);
  const Scatter op{.function = function,
                   .input = strided(source),
                   .indices = strided(places),
                   .axis = axis,
                   .output = strided(output),
                   .type = type_of(output.scalar_type())};
  run_on<Forward<Scatter>>(output, op, {memory(source), memory(places), memory(output)});
}

Tensor sums_by_bin(const Tensor& slices, const Tensor& bin, Index bins) {
  Ints sizes = slices.sizes().vec();
  sizes[0] = bins + 1;
  const Tensor sums = slices.new_zeros(sizes).index_add_(0, bin, slices);
  sizes[0] = bins;
  return sums.resize_(sizes);
}

}  // namespace kernpick::aten
