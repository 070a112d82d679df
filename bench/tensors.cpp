#include "bench/tensors.hpp"

#include <algorithm>
#include <cstddef>
#include <random>

namespace kernpick::benchmarks {
namespace {

std::vector<float> random_floats(std::size_t count, unsigned seed) {
  // Drawing a hundred million numbers takes seconds. A prime period lines up with no tensor's rows.
  constexpr std::size_t period = 1'000'003;
  std::mt19937 engine{seed};
  std::uniform_real_distribution<float> uniform{-1, 1};
  std::vector<float> values(count);
  for (std::size_t i = 0; i < count; ++i) {
    values[i] = i < period ? uniform(engine) : values[i - period];
  }
  return values;
}

}  // namespace

Tensors::Tensors(const Context& on, std::span<const Workload> workloads) : context(on) {
  Operands<std::size_t> longest;
  for (const Workload& workload : workloads) {
    const auto floats = workload.floats();
    longest = {std::max(longest.first, floats.first), std::max(longest.second, floats.second),
               std::max(longest.result, floats.result)};
  }
  first = random_floats(longest.first, 1);
  second = random_floats(longest.second, 2);
  device = {Buffer{context, first}, Buffer{context, second},
            Buffer{context, longest.result * sizeof(float)}};
}

std::vector<float> Tensors::read_result(const Workload& workload) const {
  std::vector<float> result(workload.floats().result);
  device.result.read(result);
  return result;
}

}  // namespace kernpick::benchmarks
