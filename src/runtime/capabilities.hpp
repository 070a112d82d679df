// What is known of each vendor's devices, beyond what their drivers say outright.
#pragma once

#include <string>
#include <string_view>

#include "plan/device.hpp"

namespace kernpick::detail {

// Mesa's driver, for any vendor's GPUs.
inline constexpr std::string_view rusticl_platform = "rusticl";

bool is_rusticl(const DeviceInfo& device);
bool is_intel_gpu(const DeviceInfo& device);
bool is_nvidia_gpu(const DeviceInfo& device);

inline constexpr Index ampere = 8, hopper = 9;

struct Extensions {
  bool intel_subgroups = false;  // with a size of our choice
  Index nvidia_generation = 0;   // the major number of the compute capability
  bool host_has_avx512_bf16 = false;
  bool intel_dpas = false, intel_2d_reads = false;
  std::string amd_chip{};  // under AMD's own driver: "gfx1100", "gfx90a:sramecc+:xnack-"
};

Device with_capabilities(const DeviceInfo& device, const Extensions& extensions = {});

}  // namespace kernpick::detail
