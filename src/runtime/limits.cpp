#include "runtime/limits.hpp"

#include <algorithm>
#include <chrono>
#include <vector>

#include "runtime/guarded.hpp"

namespace kernpick::detail {
namespace {

constexpr Index chains = 12;  // of multiply-adds: enough to hide their latency on two CPU ports

// The best time for one of `repeats` calls in a row.
template <class Work>
double best_seconds(Queue& queue, int repeats, Work work) {
  work();
  queue.finish();
  Seconds best = Seconds::max();
  for (int sample = 0; sample < 5; ++sample) {
    const auto start = std::chrono::steady_clock::now();
    for (int repeat = 0; repeat < repeats; ++repeat) work();
    queue.finish();
    best = std::min<Seconds>(best, std::chrono::steady_clock::now() - start);
  }
  return best.count() / repeats;
}

Index vector_width(const DeviceInfo& device) {
  return device.is_cpu ? std::clamp<Index>(device.vector_width, 4, 16) : 1;
}

Program limits_program(const DeviceInfo& device) {
  return Program{"limits.cl", {{"WIDTH", vector_width(device)}, {"CHAINS", chains}}};
}

Index group_size(const DeviceInfo& device) { return std::min<Index>(256, device.max_work_group); }

double arithmetic_rate(Queue& queue, const Target& target, const Memory& sink) {
  const DeviceInfo& device = target.device;
  const Grid grid{device.compute_units * 16, device.is_cpu ? 1 : group_size(device)};
  // Long enough to dwarf the launch, and far from a watchdog on any device.
  for (Index rounds = 64;; rounds *= 4) {
    Plan plan{target, 0};
    plan.launch(limits_program(device), "multiply_add", grid, int32(rounds), 0.5F, Address{0});
    const double seconds = best_seconds(queue, 1, [&] { queue.run(plan, {.tensors = {sink}}); });
    const Index flops = 2 * chains * vector_width(device) * rounds * grid.groups * grid.group_size;
    if (seconds > 0.01 || rounds > max_elements / 4) return static_cast<double>(flops) / seconds;
  }
}

}  // namespace

Limits measure_limits(Queue& queue, const Target& target) {
  const DeviceInfo& device = target.device;
  // Three arrays, together well beyond any cache.
  const Index per_group = 4 * group_size(device);
  const Index array_bytes = std::min({Index{device.is_cpu ? 128 : 256} << 20,
                                      device.memory_bytes / 16, device.max_buffer_bytes / 3});
  const Index groups = array_bytes / element_bytes / per_group;
  const Index floats = groups * per_group;
  const Index bytes = 3 * floats * element_bytes;
  const Workspace arrays = queue.workspace(bytes);
  queue.clear(arrays.at(), bytes);
  const Call call{.tensors = {arrays.at()}};

  Plan triad{target, 0};
  triad.launch(limits_program(device), "triad", {groups, group_size(device)}, Address{0},
               Address{0, floats}, Address{0, 2 * floats}, 3.0F);
  const Plan empty = empty_plan(target);
  std::vector<std::byte> host(std::min<Index>(bytes, Index{64} << 20));
  const auto host_bytes = static_cast<double>(host.size());

  return {
      .flops_per_second = arithmetic_rate(queue, target, arrays.at()),
      .memory_bytes_per_second =
          static_cast<double>(bytes) / best_seconds(queue, 4, [&] { queue.run(triad, call); }),
      .upload_bytes_per_second =
          host_bytes / best_seconds(queue, 1, [&] { queue.write(arrays.at(), host); }),
      .download_bytes_per_second =
          host_bytes / best_seconds(queue, 1, [&] { queue.read(arrays.at(), host); }),
      .launch_time = Seconds{best_seconds(queue, 64, [&] { queue.run(empty, call); })},
  };
}

}  // namespace kernpick::detail
