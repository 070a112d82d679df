// What attention's families share.
#pragma once

#include <kernpick/ops/attention.hpp>

#include "ops/job.hpp"
#include "ops/matmul/operand.hpp"

namespace kernpick::detail::shared {
#include "attention/attention.h"
}

namespace kernpick::detail {

using AttentionJob = Job<Attention>;

// The layer's tensors at the descriptor's sizes, with no addresses yet.
struct AttentionLayout {
  explicit AttentionLayout(const Attention& op);

  Index key_heads, group;
  Operand query, key, value, output, mask;
};

shared::Attending packed(const AttentionJob& job);

// Calls `launch` with the kernels' SETTINGS.
template <class Launch>
void with_settings(const AttentionJob& job, const shared::Attending& sizes, Launch launch) {
  launch(sizes, job.word("position", 0), job.word("seed", 0), job.word("seed", 1), job["mask"],
         job["lengths"]);
}

// For each query, in scratch: the product of its output and of that one's gradient. The program
// must include attention/scores.cl.
Address find_means(Plan& plan, const AttentionJob& job, const Program& program);

CandidateList<AttentionJob> fused_candidates(const AttentionJob& tuned, const Target& target);
// As three operations, with the scores in scratch.
CandidateList<AttentionJob> products_candidates(const AttentionJob& tuned, const Target& target);

}  // namespace kernpick::detail
