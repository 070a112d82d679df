// A launch takes longer than the work on a small tensor, so the small ones of a list are
// concatenated, and one call serves them all.
#pragma once

#include "tensors.hpp"

namespace kernpick::aten {

using Tensors = std::vector<Tensor>;

// Whether it is dense, of floating point, on the device, and repays the copies.
[[nodiscard]] bool is_worth_bundling(const Tensor& tensor);

// Each part's memory in turn, with zeros up to the padded size.
void join(const Tensors& parts, const Tensor& whole, Index padded_size = 0);

// Some places in lists of equal length. A bundle of one is its tensor, of any kind, with no copy.
struct Bundle {
  [[nodiscard]] bool is_single() const { return places.size() == 1; }
  [[nodiscard]] Tensors members(const Tensors& list) const;
  [[nodiscard]] Tensor joined(const Tensors& list) const;
  // Writes what `joined` gave back to the list's tensors.
  void split(const Tensor& whole, const Tensors& list) const;
  // The same places, for lists of single numbers.
  [[nodiscard]] Bundle unpadded() const { return {places}; }

  std::vector<std::size_t> places;
  Index padded_size = 0;
};

// Padded to one size, the parts are the rows of a matrix.
enum class Padding { none, to_equal_sizes };

// Each place is in one bundle. Those of a bundle have the same types and the same scalars.
[[nodiscard]] std::vector<Bundle> bundles_of(const std::vector<Tensors>& lists,
                                             Padding padding = Padding::none,
                                             const std::vector<std::vector<Scalar>>& scalars = {});

}  // namespace kernpick::aten
