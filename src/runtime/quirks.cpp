#include "runtime/quirks.hpp"

#include <algorithm>

#include "runtime/capabilities.hpp"
#include "runtime/devices.hpp"
#include "runtime/opencl.hpp"

namespace kernpick::detail {
namespace {

constexpr Index four_gib = Index{1} << 32;

}  // namespace

Quirks quirks_of(cl_command_queue queue) {
  cl_device_id id = device_of(queue);
  const DeviceInfo device = describe(id);
  // Without -w, some drivers print a count of warnings to standard error.
  Quirks quirks{.build_options = "-cl-std=CL1.2 -w", .build_devices = {id}};

  // Its compiler does not tell a kernel which instructions it may use.
  if (extensions_of(id).nvidia_generation >= ampere) quirks.build_options += " -DNVIDIA_AMPERE";

  // PoCL otherwise allocates at a buffer's first use, and aborts if that fails.
  if (device.is_cpu) quirks.buffer_flags |= CL_MEM_ALLOC_HOST_PTR;

  // NVIDIA's driver submits each launch at once, so a flush would only add to a call's time.
  quirks.needs_flushes = !is_nvidia_gpu(device);
  quirks.builds_overlap = !is_nvidia_gpu(device);

  // PoCL compiles queued kernels on its own threads, and aborts if the exit destroys its compiler
  // under them. Oclgrind must not be called so late, since its thread_local objects are gone.
  quirks.needs_wait_at_exit = device.platform == "Portable Computing Language";

  // Before Xe2 and PVC, Intel's compiler uses 32-bit offsets, which are faster. We ask for wider
  // ones only where the driver offers buffers that need them.
  if (is_intel_gpu(device) && device.min_subgroup_size == 8) {
    quirks.has_32_bit_offsets = device.max_buffer_bytes <= four_gib;
    if (!quirks.has_32_bit_offsets)
      quirks.build_options += " -cl-intel-greater-than-4GB-buffer-required";
  }

  // From PVC on it prefers sub-groups of 32, although their work-items have only 64 registers and
  // then spill.
  if (is_intel_gpu(device) && device.min_subgroup_size == 16)
    quirks.build_options += " -DINTEL_16_LANES";

  // Older releases of Rusticl abort on a program that is built for only some of its context's
  // devices.
  if (is_rusticl(device)) {
    quirks.build_devices = devices_of(context_of(queue));
    std::iter_swap(quirks.build_devices.begin(), std::ranges::find(quirks.build_devices, id));
  }
  return quirks;
}

void Quirks::require_addressable(const Memory& memory) const {
  if (!has_32_bit_offsets || memory.mem == nullptr) return;
  const auto bytes = query<std::size_t>(clGetMemObjectInfo, memory.mem, CL_MEM_SIZE);
  if (static_cast<Index>(bytes) <= four_gib) return;
  refuse(
      "a buffer has {} bytes, and this device's kernels can address only 4 GiB of one. Give a "
      "sub-buffer of it instead",
      bytes);
}

}  // namespace kernpick::detail
