#include <kernpick/ops/batch_norm.hpp>

#include <algorithm>

#include "ops/definition.hpp"
#include "ops/norm/norm.hpp"

namespace kernpick {
namespace detail {
namespace {

Norm norm_of(const Job<BatchNorm>& job) {
  const BatchNorm& op = job.op;
  require_between("momentum", op.momentum, 0, 1);
  require_positive("epsilon", op.epsilon);
  const Index pixels = volume({op.input.height, op.input.width});
  Shape{op.batch, op.channels, pixels}.require_valid("input", false);
  const Index inner = op.layout == Layout::nchw ? pixels : 1;
  return {
      job,         op.batch * (pixels / inner), op.channels, inner,         true,       op.epsilon,
      op.momentum, op.saves_statistics,         op.layout,   op.activation, op.residual};
}

std::string_view objection(const Norm& job) {
  return job.training && job.values_in_a_set() == 1
             ? "each channel has one value, and training needs at least two"
             : "";
}

Fields fields_of(BatchNorm& op) {
  return {required("batch", &op.batch),     required("channels", &op.channels),
          varying({"input", &op.input, 1}), {"epsilon", &op.epsilon},
          {"momentum", &op.momentum},       {"type", &op.type},
          {"layout", &op.layout},           {"activation", &op.activation},
          {"residual", &op.residual},       {"saves_statistics", &op.saves_statistics}};
}

Definition<BatchNorm, Norm> definition() {
  using F = BatchNorm::ForwardArgs;
  using B = BatchNorm::BackwardArgs;
  using W = BatchNorm::BackpropWeightsArgs;
  return {.name = "batch_norm",
          .fields = fields_of,
          .forward = batched<F>({.tensors = {{"input", &F::input},
                                             {"weights", &F::weights},
                                             {"bias", &F::bias},
                                             {"running_mean", &F::running_mean},
                                             {"running_variance", &F::running_variance},
                                             {"output", &F::output},
                                             {"residual", &F::residual},
                                             {"saved_mean", &F::saved_mean},
                                             {"saved_inverse_std", &F::saved_inverse_std}},
                                 .training = &F::training}),
          .backward = batched<B>({.tensors = {{"grad_output", &B::grad_output},
                                              {"input", &B::input},
                                              {"weights", &B::weights},
                                              {"running_mean", &B::running_mean},
                                              {"running_variance", &B::running_variance},
                                              {"grad_input", &B::grad_input},
                                              {"grad_weights", &B::grad_weights},
                                              {"grad_bias", &B::grad_bias},
                                              {"output", &B::output},
                                              {"grad_residual", &B::grad_residual},
                                              {"saved_mean", &B::saved_mean},
                                              {"saved_inverse_std", &B::saved_inverse_std}},
                                  .training = &B::training}),
          .backprop_weights = batched<W>({.tensors = {{"input", &W::input},
                                                      {"grad_output", &W::grad_output},
                                                      {"running_mean", &W::running_mean},
                                                      {"running_variance", &W::running_variance},
                                                      {"grad_weights", &W::grad_weights},
                                                      {"grad_bias", &W::grad_bias},
                                                      {"output", &W::output},
                                                      {"saved_mean", &W::saved_mean},
                                                      {"saved_inverse_std", &W::saved_inverse_std}},
                                          .training = &W::training}),
          .convert = norm_of,
          .objection = objection,
          .tensors = norm_tensors,
          .flops = norm_flops,
          .families = batch_norm_families,
          .examples = {"batch=5 channels=7 input=9x11", "batch=77 channels=19"}};
}

}  // namespace
}  // namespace detail

const detail::Signature& BatchNorm::signature() {
  static const auto* const made = detail::define(detail::definition());
  return *made;
}

std::size_t BatchNorm::input_bytes() const { return detail::tensor_bytes(*this, "input"); }
std::size_t BatchNorm::weights_bytes() const { return detail::tensor_bytes(*this, "weights"); }
std::size_t BatchNorm::bias_bytes() const { return detail::tensor_bytes(*this, "bias"); }
std::size_t BatchNorm::output_bytes() const { return detail::tensor_bytes(*this, "output"); }

std::ostream& operator<<(std::ostream& out, const BatchNorm& op) { return detail::print(out, op); }

}  // namespace kernpick
