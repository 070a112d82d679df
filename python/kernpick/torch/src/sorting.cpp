// Sorting, and what follows from a sorted line.
#include "kernels.hpp"

namespace kernpick::aten {
namespace {

Tensor sorting_order(const Tensor& self, Index axis, bool descending) {
  Tensor indices = self.new_empty(self.sizes(), at::kLong);
  const Sort op{.input = strided(self),
                .axis = at::maybe_wrap_dim(axis, self.dim()),
                .descending = descending,
                .type = type_of(self.scalar_type())};
  run_on<Forward<Sort>>(self, op, {memory(self), memory(indices)});
  return indices;
}

Values taken_at(const Tensor& self, Index axis, const Tensor& indices, bool keeps_axis = true) {
  const Tensor values = self.gather(axis, indices);
  return keeps_axis ? Values{values, indices.contiguous()}
                    : Values{values.squeeze(axis), indices.squeeze(axis).contiguous()};
}

Values ranked(const Tensor& self, Index axis, bool descending, Index first, Index count,
              bool keeps_axis) {
  const Tensor order = sorting_order(self, axis, descending);
  require(first >= 0 && count >= 0 && first + count <= (self.dim() == 0 ? 1 : self.size(axis)));
  return taken_at(self, axis, self.dim() == 0 ? order : order.narrow(axis, first, count),
                  keeps_axis);
}

// NaN sorts last. It is the median of any line that has one, unless it is skipped.
Values median_along(const Tensor& self, Index axis, bool keeps_axis, bool skips_nan) {
  const Tensor order = sorting_order(self, axis, false),
               numbers = self.isnan().logical_not().sum(axis, true);
  const Tensor middle = (numbers - 1).clamp_min(0).floor_divide(2);
  const Index length = self.dim() == 0 ? 1 : self.size(axis);
  return taken_at(
      self, axis,
      order.gather(axis, skips_nan ? middle : at::where(numbers < length, numbers, middle)),
      keeps_axis);
}

// Each run's element, each element's run, and each run's length.
std::array<Tensor, 3> runs_of(const Tensor& line) {
  require(line.numel() > 0);
  const Tensor is_first = at::cat(
                   {line.new_ones({1}, at::kBool), line.slice(0, 1) != line.slice(0, 0, -1)}),
               firsts = is_first.nonzero().flatten();
  return {line.take(firsts), is_first.cumsum(0) - 1,
          firsts.diff(1, 0, {}, firsts.new_full({1}, line.numel()))};
}

Tensor or_nothing(bool is_wanted, const Tensor& tensor) {
  return is_wanted ? tensor : tensor.new_empty({0});
}

Values distinct(const Tensor& self, bool /*sorts*/, bool gives_inverse, bool gives_counts) {
  const Tensor order = sorting_order(self.flatten(), 0, false);
  const auto [values, runs, counts] = runs_of(self.take(order));
  return {values, or_nothing(gives_inverse, runs.scatter(0, order, runs).view(self.sizes())),
          or_nothing(gives_counts, counts)};
}

const Definitions sorting_kernels{[] {
  define("sort",
         [](const Tensor& self, std::optional<bool> /*is_stable*/, Index axis, bool descending) {
           return taken_at(self, axis, sorting_order(self, axis, descending));
         });
  define("topk", [](const Tensor& self, Index count, Index axis, bool largest, bool /*sorts*/) {
    return ranked(self, axis, largest, 0, count, true);
  });
  define("kthvalue", [](const Tensor& self, Index rank, Index axis, bool keeps_axis) {
    return ranked(self, axis, false, rank - 1, 1, keeps_axis);
  });
  for (const bool skips_nan : {false, true}) {
    const char* name = skips_nan ? "nanmedian" : "median";
    define(name, [=](const Tensor& self, Index axis, bool keeps_axis) {
      return median_along(self, axis, keeps_axis, skips_nan);
    });
    define(name, [=](const Tensor& self) {
      return median_along(self.flatten(), 0, false, skips_nan).front();
    });
  }
  define("_unique2", distinct);
  define("_unique", [](const Tensor& self, bool sorts, bool gives_inverse) {
    Values all = distinct(self, sorts, gives_inverse, false);
    all.pop_back();
    return all;
  });
  define("unique_consecutive",
         [](const Tensor& self, bool gives_inverse, bool gives_counts,
            std::optional<Index> axis) -> Values {
           require(!axis || (self.dim() == 1 && (axis == 0 || axis == -1)), "it compares slices");
           const auto [values, runs, counts] = runs_of(self.flatten());
           return {values, or_nothing(gives_inverse, runs.view(self.sizes())),
                   or_nothing(gives_counts, counts)};
         });
}};

}  // namespace
}  // namespace kernpick::aten
