#pragma once

#include <vector>

#include <kernpick/activation.hpp>

#include "ops/job.hpp"

namespace kernpick::detail {

// The job of batch, layer and RMS normalisation. The input is [outer][sets][inner], and each set of
// values is normalised on its own.
struct Norm : Invocation {
  Index outer, sets, inner;
  bool is_batch_norm;  // its weights go with the sets, and not with the inner index
  float epsilon, momentum;
  bool saves_statistics;
  Layout layout = Layout::nchw;
  Activation activation{};
  bool has_residual = false;
  bool is_centred = true;  // else the mean counts as 0, as in RMSNorm

  // Those that this call is given, and need not find; nowhere if it has none. The spread is a
  // variance in inference, and otherwise the inverse of the standard deviation.
  [[nodiscard]] Address given_mean() const { return given("running_mean", "saved_mean"); }
  [[nodiscard]] Address given_spread() const {
    return given("running_variance", "saved_inverse_std");
  }

  // One of the tensors that only batch normalisation has.
  [[nodiscard]] Address if_batch_norm(std::string_view name) const {
    return is_batch_norm ? (*this)[name] : Address{};
  }

  [[nodiscard]] Index values_in_a_set() const { return outer * inner; }
  [[nodiscard]] Index weights() const { return is_batch_norm ? sets : inner; }
  [[nodiscard]] bool has_weight_gradients() const {
    return gives("grad_weights") || gives("grad_bias");
  }

 private:
  [[nodiscard]] Address given(std::string_view running, std::string_view saved) const {
    return !training ? (*this)[running] : is_forward() ? Address{} : (*this)[saved];
  }
};

std::vector<Tensor> norm_tensors(const Norm& job, Precision precision);
inline Index norm_flops(const Norm& job) { return 8 * job.outer * job.sets * job.inner; }
// Best guess first, and the reference last.
std::vector<Family<Norm>> batch_norm_families(Direction direction);
std::vector<Family<Norm>> layer_norm_families(Direction direction);

void add_norm_reference(Plan& plan, const Norm& job);

}  // namespace kernpick::detail
