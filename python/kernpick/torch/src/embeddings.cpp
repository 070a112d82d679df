// Embeddings and bags of them. A plain lookup arrives as index_select.
#include "indexing.hpp"

namespace kernpick::aten {
namespace {

Tensor embedding_gradient(const Tensor& grad_output, const Tensor& indices, Index vocabulary,
                          Index padding_index, bool divides_by_count) {
  const Embedding op{
      .batch = indices.numel(),
      .vocabulary = vocabulary,
      .size = grad_output.size(-1),
      .padding_index = padding_index < 0 ? std::nullopt : std::optional{padding_index},
      .type = layer_type({grad_output}),
      .indices_type = type_of(indices.scalar_type())};
  require(grad_output.numel() == op.batch * op.size);
  Tensor gradient = grad_output.new_empty({vocabulary, op.size});
  run_on<BackpropWeights<Embedding>>(
      gradient, op,
      {memory(indices.contiguous()), memory(grad_output.contiguous()), memory(gradient)});
  if (!divides_by_count) return gradient;
  const Tensor counts = at::zeros({vocabulary}, gradient.options().dtype(at::kFloat))
                            .index_add_(0, indices.flatten(),
                                        at::ones({op.batch}, gradient.options().dtype(at::kFloat)));
  return gradient.div_(counts.clamp_min(1).unsqueeze(1));
}

Tensor limit_norms(const Tensor& weights, const Tensor& indices, double most, double p) {
  require(weights.dim() == 2);
  const Tensor listed = indices.flatten(), rows = weights.index_select(0, listed),
               norms = at::linalg_vector_norm(widened(rows), p, 1, true);
  return weights.index_copy_(0, listed,
                             rows.mul_(at::where(norms > most, most / (norms + 1e-7), 1)));
}

// As PyTorch numbers them.
enum class BagMode { sum, mean, max };

// The bag of each index. Padding, and whatever follows the last bag, goes to a spare one at the
// end.
Tensor bags_of(const Tensor& indices, const Tensor& offsets, Index bags, Index padding_index) {
  Tensor bag =
      at::searchsorted(offsets, positions(indices.numel(), indices), false, /*right=*/true) - 1;
  return padding_index < 0 ? bag : bag.masked_fill_(indices == padding_index, bags);
}

// For each bag and column, the index whose row is the largest there, or -1 in an empty bag. A
// scatter keeps the last, so the first of the largest is sorted to the end.
Tensor largest_by_bag(const Tensor& rows, const Tensor& indices, const Tensor& bag, Index bags) {
  const Tensor order = rows.argsort(/*stable=*/true, 0, /*descending=*/true).flip(0);
  return indices.new_full({bags + 1, rows.size(1)}, -1)
      .scatter_(0, bag.take(order), indices.take(order))
      .resize_({bags, rows.size(1)});
}

// The last three results are for the gradients.
Values embed_bags(const Tensor& weights, const Tensor& indices, const Tensor& offsets,
                  bool /*divides_by_count*/, Index mode, bool /*has_sparse_gradient*/,
                  const Tensor& factors, bool has_last_offset, Index padding_index) {
  std::ignore = layer_type({weights, factors});
  const Index bags = offsets.numel() - (has_last_offset ? 1 : 0);
  require(weights.dim() == 2 && indices.dim() == 1 && offsets.dim() == 1 && bags > 0 && mode >= 0 &&
          mode <= 2 && at::isIntegralType(offsets.scalar_type(), false));
  require(!factors.defined() ||
          (BagMode(mode) == BagMode::sum && factors.sizes() == indices.sizes()));
  const Tensor rows = weights.index_select(0, indices),
               bag = bags_of(indices, offsets, bags, padding_index),
               counts = sums_by_bin(at::ones_like(bag).unsqueeze(1), bag, bags);
  Tensor output, largest = indices.new_empty({0});
  if (BagMode(mode) == BagMode::max) {
    largest = largest_by_bag(rows, indices, bag, bags);
    // To a gather or a scatter, -1 is the last row.
    output = weights.gather(0, largest).masked_fill_(largest < 0, 0);
  } else {
    output = sums_by_bin(factors.defined() ? rows.mul_(factors.unsqueeze(1)) : rows, bag, bags);
    if (BagMode(mode) == BagMode::mean) output.div_(counts.clamp_min(1));
  }
  return {output, bag, counts.flatten(), largest};
}

// The row of each index's bag, or zeros for the spare one.
Tensor spread_over_bags(const Tensor& grad_output, const Tensor& bag) {
  return at::constant_pad_nd(grad_output, {0, 0, 0, 1}).index_select(0, bag);
}

Tensor bags_gradient(const Tensor& grad_output, const Tensor& indices, const Tensor& bag,
                     const Tensor& counts, const Tensor& largest, Index vocabulary,
                     bool divides_by_count, Index mode, const Tensor& factors,
                     Index padding_index) {
  std::ignore = layer_type({grad_output, factors});
  require(indices.numel() > 0);
  if (BagMode(mode) == BagMode::max)
    return grad_output.new_zeros({vocabulary, grad_output.size(1)})
        .scatter_add_(0, largest, grad_output.masked_fill(largest < 0, 0));
  const Tensor rows = spread_over_bags(
      BagMode(mode) == BagMode::mean ? grad_output / counts.clamp_min(1).unsqueeze(1) : grad_output,
      bag);
  if (factors.defined()) rows.mul_(factors.unsqueeze(1));
  return embedding_gradient(rows, indices, vocabulary, padding_index, divides_by_count);
}

const Definitions embedding_kernels{[] {
  define("embedding_dense_backward", embedding_gradient);
  define("embedding_renorm_", limit_norms);
  define("_embedding_bag", embed_bags);
  define("_embedding_bag_forward_only", embed_bags);
  define_as_on_the_cpu({"_embedding_bag_backward"});
  define("_embedding_bag_dense_backward", bags_gradient);
  define("_embedding_bag_per_sample_weights_backward",
         [](const Tensor& grad_output, const Tensor& weights, const Tensor& indices,
            const Tensor& /*offsets*/, const Tensor& bag, Index /*mode*/, Index /*padding_index*/) {
           std::ignore = layer_type({grad_output, weights});
           return spread_over_bags(grad_output, bag).mul_(weights.index_select(0, indices)).sum(1);
         });
}};

}  // namespace
}  // namespace kernpick::aten
