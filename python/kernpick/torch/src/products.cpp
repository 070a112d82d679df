// Products of matrices and of vectors.
#include <ATen/ExpandUtils.h>

#include "kernels.hpp"

namespace kernpick::aten {
namespace {

// A batch of matrices as MatMul reads it: in place if its rows or its columns are runs of memory.
struct Factor {
  explicit Factor(const Tensor& given) : tensor(given) {
    const auto has_runs = [](const Tensor& of) {
      return (of.size(2) == 1 || of.stride(2) == 1) &&
             (of.size(1) == 1 || of.stride(1) >= of.size(2));
    };
    is_transposed = !has_runs(given) && has_runs(given.mT());
    tensor = is_transposed ? given.mT() : has_runs(given) ? given : given.contiguous();
    if (tensor.is_contiguous()) return;
    if (tensor.size(0) > 1) strides.batch = tensor.stride(0);
    if (tensor.size(1) > 1) strides.row = tensor.stride(1);
  }

  Tensor tensor;
  bool is_transposed = false;
  MatrixStrides strides;
};

void require_product(const Tensor& a, const Tensor& b, Index axes) {
  require(a.dim() == axes && b.dim() == axes && a.size(-1) == b.size(-2) &&
          (axes == 2 || a.size(0) == b.size(0)));
}

Ints sizes_of_product(const Tensor& a, const Tensor& b) {
  Ints sizes = a.sizes().vec();
  sizes.back() = b.size(-1);
  return sizes;
}

Tensor multiply_into(Tensor output, const Tensor& a, const Tensor& b, bool accumulate) {
  const auto batched = [](const Tensor& each) {
    return each.dim() == 2 ? each.unsqueeze(0) : each;
  };
  const Factor left{batched(a)}, right{batched(b)};
  const MatMul op{.batch = left.tensor.size(0),
                  .m = a.size(-2),
                  .n = b.size(-1),
                  .k = a.size(-1),
                  .transpose_a = left.is_transposed,
                  .transpose_b = right.is_transposed,
                  .a_strides = left.strides,
                  .b_strides = right.strides,
                  .type = layer_type({a, b, output})};
  run_on<Forward<MatMul>>(a, op,
                          {.a = memory(left.tensor),
                           .b = memory(right.tensor),
                           .output = memory(output),
                           .accumulate = accumulate},
                          precision_of(at::Float32Op::MATMUL, a));
  return output;
}

Tensor product_of(const Tensor& a, const Tensor& b) {
  return multiply_into(a.new_empty(sizes_of_product(a, b)), a, b, false);
}

// As a linear layer arrives, with its weights transposed.
Tensor dense_with_bias(const Tensor& bias, const Tensor& input, const Tensor& weights) {
  const Dense op{.batch = input.size(0),
                 .inputs = input.size(1),
                 .outputs = weights.size(1),
                 .bias = true,
                 .type = layer_type({input, weights, bias})};
  Tensor output = input.new_empty({op.batch, op.outputs});
  run_on<Forward<Dense>>(
      input, op,
      {memory(input.contiguous()), memory(weights), memory(bias.contiguous()), memory(output)},
      precision_of(at::Float32Op::MATMUL, input));
  return output;
}

// A factor of 0 leaves its term out, NaN and all.
Tensor add_product_to(const Tensor& self, const Tensor& a, const Tensor& b, const Scalar& beta,
                      const Scalar& alpha) {
  const Ints sizes = sizes_of_product(a, b);
  require(at::is_expandable_to(self.sizes(), sizes) && self.scalar_type() == a.scalar_type());
  if (beta.equal(0)) return alpha.equal(1) ? product_of(a, b) : product_of(a, b).mul_(alpha);
  const Tensor start = beta.equal(1) ? self : self * beta;
  if (!alpha.equal(1)) return start.add(product_of(a, b), alpha);
  if (a.dim() == 2 && self.dim() == 1 && self.size(0) == b.size(1) && b.t().is_contiguous())
    return dense_with_bias(start, a, b);
  return multiply_into(a.new_empty(sizes).copy_(start), a, b, true);
}

Tensor dot_product(const Tensor& a, const Tensor& b) {
  require(a.dim() == 1 && a.sizes() == b.sizes());
  return product_of(a.unsqueeze(0), b.unsqueeze(1)).squeeze();
}

const Definitions product_kernels{[] {
  for (const Index axes : {2, 3}) {
    define(axes == 2 ? "mm" : "bmm", [axes](const Tensor& a, const Tensor& b) {
      return require_product(a, b, axes), product_of(a, b);
    });
    define(axes == 2 ? "addmm" : "baddbmm",
           [axes](const Tensor& self, const Tensor& a, const Tensor& b, const Scalar& beta,
                  const Scalar& alpha) {
             return require_product(a, b, axes), add_product_to(self, a, b, beta, alpha);
           });
  }
  define("addbmm", [](const Tensor& self, const Tensor& a, const Tensor& b, const Scalar& beta,
                      const Scalar& alpha) {
    require_product(a, b, 3);
    return add_product_to(self, a.transpose(0, 1).flatten(1), b.flatten(0, 1), beta, alpha);
  });
  define("addmv", [](const Tensor& self, const Tensor& matrix, const Tensor& vector,
                     const Scalar& beta, const Scalar& alpha) {
    require(vector.dim() == 1 && self.dim() <= 1);
    require_product(matrix, vector.unsqueeze(1), 2);
    return add_product_to(self.unsqueeze(-1), matrix, vector.unsqueeze(1), beta, alpha).squeeze(1);
  });
  define("_addmm_activation", [](const Tensor& self, const Tensor& a, const Tensor& b,
                                 const Scalar& beta, const Scalar& alpha, bool is_gelu) {
    const Tensor sums = at::addmm(self, a, b, beta, alpha);
    return is_gelu ? at::gelu(sums) : sums.relu();
  });
  define("linalg_cross", [](const Tensor& a, const Tensor& b, Index axis) {
    require(a.dim() == b.dim() && a.size(axis) == 3 && b.size(axis) == 3);
    return (a * b.roll(-1, axis) - a.roll(-1, axis) * b).roll(-1, axis);
  });
  define("dot", dot_product);
  define("vdot", dot_product);
}};

}  // namespace
}  // namespace kernpick::aten
