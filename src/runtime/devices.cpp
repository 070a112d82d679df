#include "runtime/devices.hpp"

#include <CL/cl_ext.h>

#include <algorithm>
#include <mutex>
#include <optional>
#include <string>
#include <tuple>

#include "plan/text.hpp"
#include "runtime/opencl.hpp"

namespace kernpick::detail {
namespace {

// Loaders and platforms report "none" as an error, so any failure here means an empty list.
template <class Id, class Get, class... Subject>
std::vector<Id> list_ids(Get get, Subject... subject) {
  cl_uint count = 0;
  if (get(subject..., 0, nullptr, &count) != CL_SUCCESS || count == 0) return {};
  std::vector<Id> ids(count);
  check(get(subject..., count, ids.data(), nullptr), "listing OpenCL devices");
  return ids;
}

template <class Value>
Value info(cl_device_id device, cl_device_info name) {
  return query<Value>(clGetDeviceInfo, device, name);
}

bool has_extension(cl_device_id device, std::string_view name) {
  return std::ranges::count(split(info<std::string>(device, CL_DEVICE_EXTENSIONS), " "), name) > 0;
}

bool is_named(const DeviceInfo& device, std::size_t index, const std::string& wanted,
              bool by_index) {
  if (by_index) return wanted == std::to_string(index);
  if (wanted == "cpu" || wanted == "gpu") return device.is_cpu == (wanted == "cpu");
  return lower_case(device.name + '\n' + device.platform).find(wanted) != std::string::npos;
}

// An integrated GPU can report more compute units and memory than a discrete one that is faster,
// but not more threads to a group.
auto rank(const DeviceInfo& device) {
  return std::tuple{!device.is_cpu, device.max_work_group, device.compute_units};
}

}  // namespace

std::vector<cl_device_id> device_ids() {
  // PoCL finds no device for a thread that arrives while another initialises it.
  static std::mutex mutex;
  const std::scoped_lock lock{mutex};
  std::vector<cl_device_id> all;
  for (cl_platform_id platform : list_ids<cl_platform_id>(clGetPlatformIDs)) {
    const auto ids = list_ids<cl_device_id>(clGetDeviceIDs, platform, CL_DEVICE_TYPE_ALL);
    all.insert(all.end(), ids.begin(), ids.end());
  }
  return all;
}

DeviceInfo describe(cl_device_id device) {
  const auto type = info<cl_device_type>(device, CL_DEVICE_TYPE);
  return {
      .name = info<std::string>(device, CL_DEVICE_NAME),
      .vendor = info<std::string>(device, CL_DEVICE_VENDOR),
      .platform = query<std::string>(
          clGetPlatformInfo, info<cl_platform_id>(device, CL_DEVICE_PLATFORM), CL_PLATFORM_NAME),
      .driver = info<std::string>(device, CL_DRIVER_VERSION),
      // Oclgrind reports every type at once.
      .is_cpu = (type & CL_DEVICE_TYPE_CPU) != 0 && (type & CL_DEVICE_TYPE_GPU) == 0,
      .compute_units = info<cl_uint>(device, CL_DEVICE_MAX_COMPUTE_UNITS),
      .memory_bytes = static_cast<Index>(info<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_SIZE)),
      .max_buffer_bytes = static_cast<Index>(info<cl_ulong>(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE)),
      .local_memory_bytes = static_cast<Index>(info<cl_ulong>(device, CL_DEVICE_LOCAL_MEM_SIZE)),
      .max_work_group =
          static_cast<Index>(info<std::size_t>(device, CL_DEVICE_MAX_WORK_GROUP_SIZE)),
      .vector_width = info<cl_uint>(device, CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT),
      .shares_host_memory = info<cl_bool>(device, CL_DEVICE_HOST_UNIFIED_MEMORY) != CL_FALSE,
  };
}

bool has_intel_subgroups(cl_device_id device) {
  return has_extension(device, "cl_intel_subgroups") &&
         has_extension(device, "cl_intel_required_subgroup_size");
}

bool has_nvidia_mma(cl_device_id device) {
  constexpr cl_uint ampere = 8;
  return has_extension(device, "cl_nv_device_attribute_query") &&
         info<cl_uint>(device, CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV) >= ampere;
}

std::size_t choose_device(const std::vector<DeviceInfo>& found, std::string_view wanted) {
  if (found.empty()) {
    fail(ErrorCode::no_device,
         "no OpenCL device was found. Install your GPU's OpenCL driver (on Debian and Ubuntu: "
         "intel-opencl-icd, mesa-opencl-icd or ROCm for AMD, nvidia-opencl-icd), or "
         "pocl-opencl-icd to run on the CPU");
  }
  // Longer numbers are model numbers, as in "4090".
  const bool by_index = !wanted.empty() && wanted.size() <= 2 &&
                        wanted.find_first_not_of("0123456789") == std::string_view::npos;
  std::optional<std::size_t> best;
  std::vector<std::string> names;
  for (std::size_t index = 0; index < found.size(); ++index) {
    names.push_back(fmt::format("{}: {}", index, found[index].name));
    if (!is_named(found[index], index, lower_case(wanted), by_index)) continue;
    if (!best || rank(found[index]) > rank(found[*best])) best = index;
  }
  if (!best) {
    fail(ErrorCode::no_device,
         "no OpenCL device matches \"{}\" (from Options::device or KERNPICK_DEVICE); there are {}",
         wanted, listed(names));
  }
  return *best;
}

}  // namespace kernpick::detail
