#include <kernpick/ops/layer_norm.hpp>
#include <kernpick/ops/rms_norm.hpp>

#include "ops/definition.hpp"
#include "ops/norm/norm.hpp"

namespace kernpick {
namespace detail {
namespace {

Norm norm_of(const Job<LayerNorm>& job) {
  require_positive("epsilon", job.op.epsilon);
  return {job, 1, job.batch, job.op.size, false, job.op.epsilon, 0, job.op.saves_statistics};
}

Norm norm_of(const Job<RmsNorm>& job) {
  require_positive("epsilon", job.op.epsilon);
  Norm norm{job, 1, job.batch, job.op.size, false, job.op.epsilon, 0, false};
  norm.is_centred = false;
  return norm;
}

Fields fields_of(RmsNorm& op) {
  return {required("batch", &op.batch),
          required("size", &op.size),
          {"epsilon", &op.epsilon},
          {"type", &op.type}};
}

Fields fields_of(LayerNorm& op) {
  return {required("batch", &op.batch),
          required("size", &op.size),
          {"epsilon", &op.epsilon},
          {"type", &op.type},
          {"saves_statistics", &op.saves_statistics}};
}

template <class Op>
Definition<Op, Norm> definition(std::string_view name) {
  using F = LayerNorm::ForwardArgs;
  using B = LayerNorm::BackwardArgs;
  using W = LayerNorm::BackpropWeightsArgs;
  return {
      .name = name,
      .fields = fields_of,
      .forward = batched<F>({.tensors = {{"input", &F::input},
                                         {"weights", &F::weights},
                                         {"bias", &F::bias},
                                         {"output", &F::output},
                                         {"saved_mean", &F::saved_mean},
                                         {"saved_inverse_std", &F::saved_inverse_std}}}),
      .backward = batched<B>({.tensors = {{"grad_output", &B::grad_output},
                                          {"input", &B::input},
                                          {"weights", &B::weights},
                                          {"grad_input", &B::grad_input},
                                          {"grad_weights", &B::grad_weights},
                                          {"grad_bias", &B::grad_bias},
                                          {"saved_mean", &B::saved_mean},
                                          {"saved_inverse_std", &B::saved_inverse_std}}}),
      .backprop_weights = batched<W>({.tensors = {{"input", &W::input},
                                                  {"grad_output", &W::grad_output},
                                                  {"grad_weights", &W::grad_weights},
                                                  {"grad_bias", &W::grad_bias},
                                                  {"saved_mean", &W::saved_mean},
                                                  {"saved_inverse_std", &W::saved_inverse_std}}}),
      .convert = norm_of,
      .tensors = norm_tensors,
      .flops = norm_flops,
      .families = layer_norm_families,
      .examples = {"batch=37 size=132"}};
}

}  // namespace
}  // namespace detail

const detail::Signature& LayerNorm::signature() {
  static const auto* const made = detail::define(detail::definition<LayerNorm>("layer_norm"));
  return *made;
}

std::size_t LayerNorm::input_bytes() const { return detail::tensor_bytes(*this, "input"); }
std::size_t LayerNorm::weights_bytes() const { return detail::tensor_bytes(*this, "weights"); }
std::size_t LayerNorm::bias_bytes() const { return detail::tensor_bytes(*this, "bias"); }
std::size_t LayerNorm::output_bytes() const { return detail::tensor_bytes(*this, "output"); }

std::ostream& operator<<(std::ostream& out, const LayerNorm& op) { return detail::print(out, op); }

const detail::Signature& RmsNorm::signature() {
  static const auto* const made = detail::define(detail::definition<RmsNorm>("rms_norm"));
  return *made;
}

std::size_t RmsNorm::output_bytes() const { return detail::tensor_bytes(*this, "output"); }
std::size_t RmsNorm::weights_bytes() const { return detail::tensor_bytes(*this, "weights"); }

std::ostream& operator<<(std::ostream& out, const RmsNorm& op) { return detail::print(out, op); }

}  // namespace kernpick
