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
    const auto sizes = workload.elements();
    longest = {std::max(longest.first, sizes.first), std::max(longest.second, sizes.second),
               std::max(longest.result, sizes.result)};
  }
  first = random_floats(longest.first, 1);
  second = random_floats(longest.second, 2);
  const DataType type = workloads.front().type();
  device = {Buffer{context, encode(first, type)}, Buffer{context, encode(second, type)},
            Buffer{context, longest.result * element_bytes(type)}};
}

std::vector<float> Tensors::read_result(const Workload& workload) const {
  std::vector<std::byte> result(workload.elements().result * element_bytes(workload.type()));
  device.result.read(result);
  return decode(result, workload.type());
}

}  // namespace kernpick::benchmarks
