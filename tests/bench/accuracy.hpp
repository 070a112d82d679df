#pragma once

#include <gtest/gtest.h>

#include <cmath>
#include <cstdint>
#include <vector>

#include "bench/workload.hpp"

namespace kernpick::benchmarks {

// The most products that any one result sums.
inline std::int64_t sum_length(const Workload& workload) {
  if (const auto* product = std::get_if<MatMul>(&workload.op)) return product->k;
  const auto& op = std::get<Conv2d>(workload.op);
  if (workload.direction == Direction::weights) {
    return op.batch * op.output_size().height * op.output_size().width;
  }
  const auto channels = workload.direction == Direction::forward ? op.in_channels : op.out_channels;
  return channels / op.groups * op.filter.height * op.filter.width;
}

// By the accuracy contract, 1e-4 * sqrt(L) * rms(a) * rms(b), for operands uniform in [-1, 1].
inline testing::AssertionResult agree(const Workload& workload, const std::vector<float>& found,
                                      const std::vector<float>& expected) {
  if (found.size() != expected.size()) return testing::AssertionFailure() << "the sizes differ";
  const double bound = 1e-4 * std::sqrt(static_cast<double>(sum_length(workload))) / 3;
  for (std::size_t i = 0; i < found.size(); ++i) {
    if (std::abs(found[i] - expected[i]) <= bound) continue;
    return testing::AssertionFailure() << workload.name << ": element " << i << " is " << found[i]
                                       << ", not within " << bound << " of " << expected[i];
  }
  return testing::AssertionSuccess();
}

}  // namespace kernpick::benchmarks
