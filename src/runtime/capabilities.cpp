#include "runtime/capabilities.hpp"

namespace kernpick::detail {
namespace {

// Intel's own driver counts vector engines: 16 of 8 lanes to a core, or from Xe2 and PVC on, 8 of
// 16 lanes.
Index cores_of(const DeviceInfo& device) {
  if (!is_intel_gpu(device) || is_rusticl(device)) return device.compute_units;
  return ceil_div(device.compute_units, device.min_subgroup_size == 16 ? 8 : 16);
}

// Intel has 128 registers for each work-item, and the others 256. AMD's compiler spills sooner
// than NVIDIA's.
RegisterBudget register_budget_of(const DeviceInfo& device) {
  if (is_intel_gpu(device)) return RegisterBudget::small;
  return is_nvidia_gpu(device) ? RegisterBudget::large : RegisterBudget::medium;
}

}  // namespace

bool is_rusticl(const DeviceInfo& device) { return device.platform == rusticl_platform; }

bool is_intel_gpu(const DeviceInfo& device) {
  return !device.is_cpu && !device.is_accelerator && device.vendor.starts_with("Intel");
}

bool is_nvidia_gpu(const DeviceInfo& device) {
  return !device.is_cpu && device.vendor.starts_with("NVIDIA");
}

Device with_capabilities(const DeviceInfo& device, const Extensions& extensions) {
  Device capable{device, cores_of(device), register_budget_of(device)};
  // Every Intel GPU has this size. Block reads fail at 32, and the newest have no 8.
  if (extensions.intel_subgroups) capable.subgroup_size = 16;
  if (extensions.nvidia_generation >= ampere)
    capable.atoms = {Atom::nvidia_tf32, Atom::nvidia_16_bits};
  // Later generations have other instructions in its place.
  if (extensions.nvidia_generation == hopper) capable.atoms.push_back(Atom::hopper_16_bits);
  return capable;
}

}  // namespace kernpick::detail
