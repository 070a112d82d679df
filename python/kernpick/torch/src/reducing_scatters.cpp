// Scatters that reduce the elements that meet. The library's own can add them, or keep the last.
#include "indexing.hpp"

namespace kernpick::aten {
namespace {

// Terms with their indices, arranged so that the last for each place is the result for it.
struct Arranged {
  Tensor indices, terms;
};

// NaN must win, and so come last, in both directions.
Arranged extremes_last(Index axis, const Tensor& indices, const Tensor& terms, bool finds_least) {
  const bool negates = finds_least && terms.is_floating_point();
  const Tensor order = (negates ? terms.neg() : terms).argsort(axis, finds_least && !negates);
  return {indices.gather(axis, order), terms.gather(axis, order)};
}

// Running products within each run of equal indices. Each step doubles how far back they reach.
Arranged products_last(Index axis, const Tensor& indices, const Tensor& terms) {
  const auto [sorted, order] = indices.sort(axis);
  const Tensor products = widened(terms).gather(axis, order);
  for (Index reach = 1; reach < sorted.size(axis); reach *= 2) {
    const Tensor starts_later = sorted.slice(axis, reach) != sorted.slice(axis, 0, -reach);
    products.slice(axis, reach).mul_(products.slice(axis, 0, -reach).masked_fill(starts_later, 1));
  }
  return {sorted, products.to(terms.scalar_type())};
}

Tensor reduce_scattered(const Tensor& self, Index axis, const Tensor& indices, const Tensor& terms,
                        const std::string& how, bool includes_self) {
  const auto added = [&](const Tensor& start, const Tensor& more) {
    return (includes_self ? start : start.scatter(axis, indices, 0))
        .scatter_add(axis, indices, more);
  };
  if (how == "sum") return added(self, terms);
  if (how == "mean") {
    const Tensor sums = added(self, terms),
                 counts = added(at::ones_like(self), at::ones_like(terms));
    return self.is_floating_point() ? sums / counts : sums.floor_divide(counts);
  }
  if (how == "prod") {
    const auto [places, products] =
        products_last(axis, at::where(indices < 0, indices + self.size(axis), indices), terms);
    return includes_self ? self * at::ones_like(self).scatter_(axis, places, products)
                         : self.scatter(axis, places, products);
  }
  require(how == "amax" || how == "amin");
  const auto [places, ranked] = extremes_last(axis, indices, terms, how == "amin");
  Tensor extremes = self.scatter(axis, places, ranked);
  if (!includes_self) return extremes;
  return how == "amin" ? extremes.minimum(self) : extremes.maximum(self);
}

Tensor reduce_elements(const Tensor& self, Index axis, const Tensor& index, const Tensor& source,
                       const std::string& how, bool includes_self) {
  require(index.numel() > 0 && is_supported(self.scalar_type()));
  const Tensor indices = with_an_axis(index), terms = scattered_part(self, indices, source);
  require(terms.scalar_type() == self.scalar_type());
  return reduce_scattered(with_an_axis(self), at::maybe_wrap_dim(axis, self.dim()), indices, terms,
                          how, includes_self)
      .view(self.sizes());
}

const Definitions reducing_scatter_kernels{[] {
  define("scatter_reduce", reduce_elements);
  define("scatter",
         [](const Tensor& self, Index axis, const Tensor& index, const Tensor& source,
            const std::string& how, const Out& out) -> Tensor {
           if (how == "multiply") return reduce_elements(self, axis, index, source, "prod", true);
           require(how == "add");
           return out.is_same(self) ? self.scatter_add_(axis, index, source)
                                    : self.scatter_add(axis, index, source);
         });
  define("index_reduce", [](const Tensor& self, Index axis, const Tensor& index,
                            const Tensor& source, const std::string& how, bool includes_self) {
    axis = at::maybe_wrap_dim(axis, self.dim());
    const Tensor slices = with_an_axis(source);
    require(how != "sum" && index.dim() <= 1 &&
            slices.sizes() == at::IntArrayRef{sizes_of_slices(self, axis, index)});
    return reduce_elements(self, axis, along(axis, index, self.dim()).expand_as(slices), slices,
                           how, includes_self);
  });
}};

}  // namespace
}  // namespace kernpick::aten
