#pragma once

#include <span>
#include <vector>

#include <kernpick/kernpick.hpp>

#include "bench/workload.hpp"

namespace kernpick::benchmarks {

// Operands uniform in [-1, 1], the same on the host and on the device. They are as long as the
// longest that the workloads need, so that one upload serves a whole run. The workloads have
// one type.
struct Tensors {
  Tensors(const Context& on, std::span<const Workload> workloads);

  [[nodiscard]] Operands<Memory> memory() const {
    return {device.first, device.second, device.result};
  }
  [[nodiscard]] std::vector<float> read_result(const Workload& workload) const;

  Context context;
  std::vector<float> first;
  std::vector<float> second;
  Operands<Buffer> device;
};

}  // namespace kernpick::benchmarks
