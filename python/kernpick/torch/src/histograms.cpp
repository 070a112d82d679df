// Counting elements by bin, as mixtures of experts do for their tokens.
#include <cmath>

#include "indexing.hpp"

namespace kernpick::aten {
namespace {

Tensor totals_by_bin(const Tensor& bin, Index bins, const Tensor& weights) {
  return sums_by_bin(weights.defined() ? weights : at::ones_like(bin), bin, bins);
}

// Like CUDA and unlike the CPU, it takes integers too.
Tensor count_in_even_bins(const Tensor& self, Index bins, double least, double most) {
  require(is_supported(self.scalar_type()) && self.numel() > 0 && bins > 0);
  if (least == most) {
    least = self.min().item().toDouble();
    most = self.max().item().toDouble();
  }
  if (least == most) {
    --least;
    ++most;
  }
  require(std::isfinite(most - least) && least < most);
  const Tensor values = self.flatten().to(at::kFloat),
               bin = ((values - least) * bins / (most - least)).clamp_max_(bins - 1);
  return totals_by_bin(at::where((values >= least) & (values <= most), bin, bins).to(at::kLong),
                       bins, {})
      .to(self.scalar_type());
}

// PyTorch adds weights of any other type in float64.
Tensor count_each_integer(const Tensor& self, const Tensor& weights, Index fewest_bins) {
  require(self.dim() == 1 && self.numel() > 0 && at::isIntegralType(self.scalar_type(), false) &&
          fewest_bins >= 0 && self.min().item().toLong() >= 0);
  require(!weights.defined() ||
          (weights.scalar_type() == at::kFloat && weights.sizes() == self.sizes()));
  return totals_by_bin(self.to(at::kLong), std::max(self.max().item().toLong() + 1, fewest_bins),
                       weights);
}

const Definitions histogram_kernels{[] {
  define("histc", [](const Tensor& self, Index bins, const Scalar& least, const Scalar& most) {
    return count_in_even_bins(self, bins, least.toDouble(), most.toDouble());
  });
  define("bincount", count_each_integer);
}};

}  // namespace
}  // namespace kernpick::aten
