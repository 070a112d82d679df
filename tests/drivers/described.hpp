// GPUs that are not at hand, as their drivers describe them.
#pragma once

#include <map>
#include <string>

#include "plan/plan.hpp"
#include "runtime/capabilities.hpp"

namespace kernpick::test {

inline detail::Target described_gpu(const char* vendor, std::int64_t compute_units,
                                    std::int64_t local_kib,
                                    const detail::Extensions& extensions = {},
                                    std::int64_t min_subgroup_size = 0) {
  const bool has_large_groups = extensions.nvidia_generation > 0 || extensions.intel_dpas;
  const DeviceInfo device{.vendor = vendor,
                          .compute_units = compute_units,
                          .memory_bytes = std::int64_t{8} << 30,
                          .max_buffer_bytes = std::int64_t{4} << 30,
                          .local_memory_bytes = local_kib << 10,
                          .max_work_group = has_large_groups ? 1024 : 256,
                          .vector_width = 1,
                          .min_subgroup_size = min_subgroup_size};
  return {.device = detail::with_capabilities(device, extensions), .scratch_limit = 1 << 30};
}

inline detail::Target described_amd_gpu(std::int64_t compute_units, const char* chip) {
  return described_gpu("Advanced Micro Devices, Inc.", compute_units, 64, {.amd_chip = chip});
}

inline detail::Target described_intel_gpu(std::int64_t engines, std::int64_t lanes, bool has_dpas,
                                          bool has_2d_reads) {
  return described_gpu(
      "Intel(R) Corporation", engines, lanes == 16 ? 128 : 64,
      {.intel_subgroups = true, .intel_dpas = has_dpas, .intel_2d_reads = has_2d_reads}, lanes);
}

inline const std::map<std::string, detail::Target> described_gpus{
    {"intel", described_intel_gpu(512, 8, false, false)},
    {"arc_a", described_intel_gpu(512, 8, true, false)},
    {"pvc_under_an_old_driver", described_intel_gpu(448, 16, true, false)},
    {"xe2", described_intel_gpu(160, 16, true, true)},
    {"amd", described_amd_gpu(60, "gfx1030")},
    {"rdna3", described_amd_gpu(48, "gfx1100")},
    {"rdna4", described_amd_gpu(32, "gfx1201")},
    {"cdna", described_amd_gpu(304, "gfx942:sramecc+:xnack-")},
    {"nvidia", described_gpu("NVIDIA Corporation", 132, 48, {.nvidia_generation = 9})},
    {"small", described_gpu("Any", 2, 32)},
};

}  // namespace kernpick::test
