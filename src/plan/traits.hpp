// What plans need to know of a device, beyond what its driver says outright.
#pragma once

#include <kernpick/device.hpp>

#include "plan/basics.hpp"

namespace kernpick::detail {

inline bool is_intel_gpu(const DeviceInfo& device) {
  return !device.is_cpu && device.vendor.starts_with("Intel");
}

inline bool is_nvidia_gpu(const DeviceInfo& device) {
  return !device.is_cpu && device.vendor.starts_with("NVIDIA");
}

// A CPU's cores, or a GPU's blocks of about 128 lanes that share local memory. Intel reports its
// vector engines, of which such a block has 16.
inline Index cores_of(const DeviceInfo& device) {
  return is_intel_gpu(device) ? ceil_div(device.compute_units, 16) : device.compute_units;
}

// Intel has 128 registers for each work-item at its narrowest SIMD width, and the others 256.
inline bool has_few_registers(const DeviceInfo& device) { return is_intel_gpu(device); }

}  // namespace kernpick::detail
