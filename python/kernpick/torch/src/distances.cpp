// Distances between all pairs of rows. Most Euclidean ones arrive as products instead.
#include <ATen/ExpandUtils.h>

#include <cmath>

#include "kernels.hpp"

namespace kernpick::aten {
namespace {

// Gives `work` the differences of a few rows of a from all rows of b, and which rows those are, and
// joins its results. All differences at once would be far larger than the distances.
Tensor by_rows(const Tensor& a, const Tensor& b, const auto& work) {
  constexpr Index most_differences = 1 << 22;
  require(a.scalar_type() == at::kFloat && b.scalar_type() == at::kFloat && a.dim() >= 2 &&
          b.dim() >= 2 && a.size(-1) == b.size(-1) && a.numel() > 0 && b.numel() > 0);
  const Tensor left = a.unsqueeze(-2), right = b.unsqueeze(-3);
  const Index rows = a.size(-2),
              per_row = c10::multiply_integers(at::infer_size(left.sizes(), right.sizes())) / rows,
              step = std::max<Index>(most_differences / per_row, 1);
  std::vector<Tensor> parts;
  for (Index first = 0; first < rows; first += step)
    parts.push_back(work(left.slice(-3, first, first + step) - right, first, first + step));
  return parts.size() == 1 ? parts.front().contiguous() : at::cat(parts, -2);
}

Tensor distances_between(const Tensor& a, const Tensor& b, double p) {
  require(p >= 0);
  return by_rows(a, b, [p](const Tensor& differences, Index /*first*/, Index /*end*/) {
    return at::linalg_vector_norm(differences, p, -1);
  });
}

Tensor slopes_of_norm(const Tensor& differences, const Tensor& norms, double p) {
  if (p == 0) return at::zeros_like(differences);
  if (p == 1) return differences.sign();
  if (p == INFINITY) return differences.sign() * (differences.abs() == norms);
  const Tensor shares = differences / norms;
  if (p == 2) return shares.masked_fill_(norms == 0, 0);
  return (shares.sign() * shares.abs().pow(p - 1))
      .masked_fill_((differences == 0) | (norms == 0), 0);
}

// For a.
Tensor distances_gradient(const Tensor& grad_output, const Tensor& a, const Tensor& b, double p,
                          const Tensor& distances) {
  return by_rows(a, b, [&](const Tensor& differences, Index first, Index end) {
    const auto of_rows = [&](const Tensor& all) { return all.slice(-2, first, end).unsqueeze(-1); };
    return slopes_of_norm(differences, of_rows(distances), p).mul_(of_rows(grad_output)).sum(-2);
  });
}

// pdist lists the part of a matrix above its diagonal.
Tensor pairs_of(const Tensor& rows) {
  require(rows.dim() == 2);
  const Tensor each = positions(rows.size(0), rows);
  return each.unsqueeze(1) < each;
}

const Definitions distance_kernels{[] {
  define("_cdist_forward",
         [](const Tensor& a, const Tensor& b, double p, std::optional<Index> /*when_to_multiply*/) {
           return distances_between(a, b, p);
         });
  define("_cdist_backward", distances_gradient);
  define("_pdist_forward", [](const Tensor& self, double p) {
    const Tensor pairs = pairs_of(self);
    return distances_between(self, self, p).masked_select(pairs);
  });
  define("_pdist_backward",
         [](const Tensor& grad_output, const Tensor& self, double p, const Tensor& distances) {
           const Tensor pairs = pairs_of(self);
           const auto symmetric = [&](const Tensor& listed) {
             const Tensor upper = listed.new_zeros(pairs.sizes()).masked_scatter_(pairs, listed);
             return upper + upper.t();
           };
           return distances_gradient(symmetric(grad_output), self, self, p, symmetric(distances));
         });
}};

}  // namespace
}  // namespace kernpick::aten
