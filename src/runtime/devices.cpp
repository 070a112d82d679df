#include "runtime/devices.hpp"

#include <CL/cl_ext.h>

#include <algorithm>
#include <mutex>
#include <string>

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

// For a vendor's query, which some versions of its driver lack.
template <class Value>
Value optional_info(cl_device_id device, cl_device_info name) {
  std::size_t size = 0;
  return clGetDeviceInfo(device, name, 0, nullptr, &size) == CL_SUCCESS ? info<Value>(device, name)
                                                                        : Value{};
}

bool has_extension(cl_device_id device, std::string_view name) {
  return std::ranges::count(split(info<std::string>(device, CL_DEVICE_EXTENSIONS), " "), name) > 0;
}

std::string name_of(cl_platform_id platform) {
  return query<std::string>(clGetPlatformInfo, platform, CL_PLATFORM_NAME);
}

// AMD's driver names a card by its instruction set, which several models share.
std::string name_of(cl_device_id device) {
  const auto name = info<std::string>(device, CL_DEVICE_NAME);
  const std::string board = has_extension(device, "cl_amd_device_attribute_query")
                                ? optional_info<std::string>(device, CL_DEVICE_BOARD_NAME_AMD)
                                : "";
  return board.empty() ? name : fmt::format("{} ({})", board, name);
}

Index min_subgroup_size(cl_device_id device) {
  if (!has_extension(device, "cl_intel_required_subgroup_size")) return 0;
  const auto sizes =
      optional_info<std::vector<std::size_t>>(device, CL_DEVICE_SUB_GROUP_SIZES_INTEL);
  return sizes.empty() ? 0 : static_cast<Index>(std::ranges::min(sizes));
}

bool host_has_avx512_bf16() {
#if defined(__x86_64__) && defined(__linux__)
  return __builtin_cpu_supports("avx512bf16");
#else
  return false;
#endif
}

std::string why_unusable(cl_device_id device) {
  if (info<cl_bool>(device, CL_DEVICE_AVAILABLE) == CL_FALSE)
    return "its driver says that it is not available";
  if (info<cl_bool>(device, CL_DEVICE_COMPILER_AVAILABLE) == CL_FALSE)
    return "its driver has no compiler";
  const auto language = info<std::string>(device, CL_DEVICE_OPENCL_C_VERSION);
  if (language.starts_with("OpenCL C 1.0") || language.starts_with("OpenCL C 1.1"))
    return fmt::format("it has {}, and 1.2 is needed", language);
  return "";
}

// One broken driver must not hide the others' devices.
DeviceInfo describe_or_explain(cl_device_id device, const std::string& platform) {
  try {
    return describe(device);
  } catch (const Error& error) {
    return {.name = "unknown device", .platform = platform, .why_unusable = error.what()};
  }
}

}  // namespace

Installed find_devices() {
  watch_for_forks();
  // PoCL finds no device for a thread that arrives while another initialises it.
  static std::mutex mutex;
  const std::scoped_lock lock{mutex};
  Installed installed;
  for (cl_platform_id platform : list_ids<cl_platform_id>(clGetPlatformIDs)) {
    const auto ids = list_ids<cl_device_id>(clGetDeviceIDs, platform, CL_DEVICE_TYPE_ALL);
    const std::string name = name_of(platform);
    if (ids.empty()) installed.empty_platforms.push_back(name);
    for (cl_device_id id : ids) {
      installed.ids.push_back(id);
      installed.devices.push_back(describe_or_explain(id, name));
    }
  }
  return installed;
}

DeviceInfo describe(cl_device_id device) {
  const auto type = info<cl_device_type>(device, CL_DEVICE_TYPE);
  // Oclgrind reports every type at once.
  const bool is_gpu = (type & CL_DEVICE_TYPE_GPU) != 0;
  const bool is_cpu = (type & CL_DEVICE_TYPE_CPU) != 0 && !is_gpu;
  return {
      .name = name_of(device),
      .vendor = info<std::string>(device, CL_DEVICE_VENDOR),
      .platform = name_of(info<cl_platform_id>(device, CL_DEVICE_PLATFORM)),
      .driver = info<std::string>(device, CL_DRIVER_VERSION),
      .is_cpu = is_cpu,
      .compute_units = info<cl_uint>(device, CL_DEVICE_MAX_COMPUTE_UNITS),
      .memory_bytes = static_cast<Index>(info<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_SIZE)),
      .max_buffer_bytes = static_cast<Index>(info<cl_ulong>(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE)),
      .local_memory_bytes = static_cast<Index>(info<cl_ulong>(device, CL_DEVICE_LOCAL_MEM_SIZE)),
      .max_work_group =
          static_cast<Index>(info<std::size_t>(device, CL_DEVICE_MAX_WORK_GROUP_SIZE)),
      .vector_width = info<cl_uint>(device, CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT),
      .shares_host_memory = info<cl_bool>(device, CL_DEVICE_HOST_UNIFIED_MEMORY) != CL_FALSE,
      .is_accelerator = !is_cpu && !is_gpu,
      .min_subgroup_size = is_gpu ? min_subgroup_size(device) : 0,
      .why_unusable = why_unusable(device),
  };
}

Extensions extensions_of(cl_device_id device) {
  return {.intel_subgroups = has_extension(device, "cl_intel_subgroups") &&
                             has_extension(device, "cl_intel_required_subgroup_size"),
          .nvidia_generation = has_extension(device, "cl_nv_device_attribute_query")
                                   ? info<cl_uint>(device, CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV)
                                   : 0,
          .host_has_avx512_bf16 = host_has_avx512_bf16(),
          .intel_dpas = has_extension(device, "cl_intel_subgroup_matrix_multiply_accumulate"),
          .intel_2d_reads = has_extension(device, "cl_intel_subgroup_2d_block_io"),
          .amd_chip = has_extension(device, "cl_amd_device_attribute_query")
                          ? info<std::string>(device, CL_DEVICE_NAME)
                          : ""};
}

}  // namespace kernpick::detail
