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

// The size of sub-group that DPAS takes is the device's least. At another it builds, and is wrong.
std::vector<Atom> intel_atoms(const DeviceInfo& device, const Extensions& extensions) {
  if (device.min_subgroup_size == 8) return {Atom::dpas_of_8_lanes};
  if (device.min_subgroup_size != 16) return {};
  if (!extensions.intel_2d_reads) return {Atom::dpas_of_16_lanes};
  return {Atom::dpas_of_16_lanes, Atom::dpas_with_2d_reads};
}

std::vector<Atom> amd_atoms(std::string_view chip) {
  // gfx1170 has RDNA 4's layout. gfx908 has MFMA, but not for bfloat16 at this depth.
  constexpr std::pair<std::string_view, Atom> prefixes[]{
      {"gfx110", Atom::rdna3_wmma}, {"gfx115", Atom::rdna3_wmma}, {"gfx117", Atom::rdna4_wmma},
      {"gfx120", Atom::rdna4_wmma}, {"gfx90a", Atom::cdna_mfma},  {"gfx94", Atom::cdna_mfma},
      {"gfx95", Atom::cdna_mfma}};
  for (const auto& [prefix, atom] : prefixes) {
    if (chip.starts_with(prefix)) return {atom};
  }
  return {};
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
  capable.atoms =
      extensions.intel_dpas ? intel_atoms(device, extensions) : amd_atoms(extensions.amd_chip);
  if (extensions.nvidia_generation >= ampere)
    capable.atoms = {Atom::nvidia_tf32, Atom::nvidia_16_bits};
  // Later generations have other instructions in its place.
  if (extensions.nvidia_generation == hopper) capable.atoms.push_back(Atom::hopper);
  // PoCL runs on the host's CPU, and takes inline assembly.
  if (device.is_cpu && device.platform == "Portable Computing Language" &&
      device.vector_width >= 16 && extensions.host_has_avx512_bf16)
    capable.atoms = {Atom::avx512_bf16};
  return capable;
}

}  // namespace kernpick::detail
