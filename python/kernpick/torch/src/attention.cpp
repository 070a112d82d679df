// scaled_dot_product_attention, on the fused kernels.
#include <ATen/ExpandUtils.h>
#include <ATen/SDPBackend.h>
#include <ATen/native/transformers/attention.h>

#include "generator.hpp"
#include "kernels.hpp"

namespace kernpick::aten {
namespace {

std::int64_t choose_attention(const Tensor& query, const Tensor& key, const Tensor& value,
                              const std::optional<Tensor>& mask, double /*dropout*/,
                              bool /*is_causal*/, std::optional<double> /*scale*/,
                              bool groups_heads) {
  constexpr Index most_depth = 256;
  const bool is_fused =
      query.dim() == 4 && key.dim() == 4 && !query.is_nested() && query.is_floating_point() &&
      is_supported(query.scalar_type()) && query.numel() > 0 && key.numel() > 0 &&
      key.sizes() == value.sizes() && key.size(0) == query.size(0) &&
      key.size(3) == query.size(3) && query.size(3) <= most_depth &&
      (groups_heads ? query.size(1) % key.size(1) == 0 : query.size(1) == key.size(1)) &&
      !(mask && mask->requires_grad()) && at::globalContext().userEnabledOverrideableSDP();
  return static_cast<std::int64_t>(is_fused ? at::SDPBackend::overrideable : at::SDPBackend::math);
}

// Packed and transposed tensors stay as they are. One whose elements repeat could take no gradient.
Tensor with_rows_in_runs(const Tensor& tensor) {
  return tensor.stride(3) == 1 && std::ranges::min(tensor.strides().slice(0, 3)) >= tensor.size(3)
             ? tensor
             : tensor.contiguous();
}

MatrixStrides strides_of_heads(const Tensor& tensor) {
  if (!tensor.defined() || tensor.is_contiguous()) return {};
  const auto along_axis = [&](Index axis) {
    return tensor.size(axis) > 1 ? std::optional{tensor.stride(axis)} : std::nullopt;
  };
  return {along_axis(0), along_axis(1), along_axis(2)};
}

struct Heads {
  Heads(const Tensor& given_query, const Tensor& given_key, const Tensor& given_value,
        const Tensor& given_mask)
      : query(with_rows_in_runs(given_query)),
        key(with_rows_in_runs(given_key)),
        value(with_rows_in_runs(given_value)) {
    require(key.sizes() == value.sizes() && key.size(0) == query.size(0) &&
            key.size(3) == query.size(3));
    if (!given_mask.defined()) return;
    mask = given_mask.to(query.scalar_type())
               .expand({query.size(0), query.size(1), query.size(2), key.size(2)});
    if (mask.stride(3) != 1) mask = mask.contiguous();
  }

  [[nodiscard]] Attention descriptor(const Tensor& output, double dropout, bool is_causal,
                                     std::optional<double> scale) const {
    return {.batch = query.size(0),
            .heads = query.size(1),
            .queries = query.size(2),
            .keys = key.size(2),
            .depth = query.size(3),
            .key_heads = key.size(1),
            .causal = is_causal,
            .mask = mask.defined(),
            .scale = scale ? std::optional{static_cast<float>(*scale)} : std::nullopt,
            .dropout = static_cast<float>(dropout),
            .query_strides = strides_of_heads(query),
            .key_strides = strides_of_heads(key),
            .value_strides = strides_of_heads(value),
            .output_strides = strides_of_heads(output),
            .mask_strides = strides_of_heads(mask),
            .type = layer_type({query, key, value})};
  }

  Tensor query, key, value, mask;
};

// Models go on to put each token's heads side by side. nn.MultiheadAttention also has the batch
// inside the tokens, as in its query.
Tensor attention_output_for(const Tensor& query) {
  const Ints order = query.stride(2) > query.stride(0) ? Ints{2, 0, 1, 3} : Ints{0, 2, 1, 3};
  return at::empty_permuted(query.sizes(), order, query.options());
}

Values attend(const Tensor& query, const Tensor& key, const Tensor& value, const Tensor& mask,
              double dropout, bool is_causal, bool /*debugs*/, std::optional<double> scale) {
  const Heads heads{query, key, value, mask};
  const Tensor output = attention_output_for(heads.query),
               log_sum_exp = query.new_empty(query.sizes().slice(0, 3), at::kFloat);
  const std::uint64_t seed = dropout > 0 ? next_seed({}, query.device()) : 0;
  run_on<Forward<Attention>>(query, heads.descriptor(output, dropout, is_causal, scale),
                             {.query = memory(heads.query),
                              .key = memory(heads.key),
                              .value = memory(heads.value),
                              .output = memory(output),
                              .log_sum_exp = memory(log_sum_exp),
                              .mask = memory(heads.mask),
                              .seed = seed},
                             precision_of(at::Float32Op::MATMUL, query));
  const Tensor kept_seed = at::scalar_tensor(static_cast<Index>(seed), at::kLong), none;
  return {output,        log_sum_exp, none,      none,
          query.size(2), key.size(2), kept_seed, at::zeros({}, at::kLong),
          none};
}

Values attend_backward(const Tensor& grad_output, const Tensor& query, const Tensor& key,
                       const Tensor& value, const Tensor& mask, std::array<bool, 4> /*wanted*/,
                       const Tensor& output, const Tensor& log_sum_exp,
                       const Tensor& /*query_starts*/, const Tensor& /*key_starts*/,
                       Index /*queries*/, Index /*keys*/, double dropout, bool is_causal,
                       const Tensor& seed, const Tensor& /*offset*/, std::optional<double> scale) {
  const Heads heads{query, key, value, mask};
  const auto like = [](const Tensor& each) {
    return at::empty_strided(each.sizes(), each.strides(), each.options());
  };
  const Tensor grad_query = like(heads.query), grad_key = like(heads.key),
               grad_value = like(heads.value);
  run_on<Backward<Attention>>(query, heads.descriptor(output, dropout, is_causal, scale),
                              {.grad_output = memory(laid_out_like(output, grad_output)),
                               .query = memory(heads.query),
                               .key = memory(heads.key),
                               .value = memory(heads.value),
                               .output = memory(output),
                               .log_sum_exp = memory(log_sum_exp),
                               .grad_query = memory(grad_query),
                               .grad_key = memory(grad_key),
                               .grad_value = memory(grad_value),
                               .mask = memory(heads.mask),
                               .seed = static_cast<std::uint64_t>(seed.item().toLong())},
                              precision_of(at::Float32Op::MATMUL, query));
  return {grad_query, grad_key, grad_value, Tensor{}};
}

const Definitions attention_kernels{[] {
  at::native::_fused_sdp_choice_stub.set_privateuse1_dispatch_ptr(choose_attention);
  define("_fused_sdp_choice", choose_attention);
  define("_scaled_dot_product_fused_attention_overrideable", attend);
  define("_scaled_dot_product_fused_attention_overrideable_backward", attend_backward);
}};

}  // namespace
}  // namespace kernpick::aten
