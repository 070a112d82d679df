// Finding, describing and choosing OpenCL devices.
#pragma once

#include <CL/cl.h>

#include <cstddef>
#include <string_view>
#include <vector>

#include <kernpick/device.hpp>

namespace kernpick::detail {

std::vector<cl_device_id> device_ids();

DeviceInfo describe(cl_device_id device);

// Whether kernels can use NVIDIA's TF32 matrix instructions.
bool has_nvidia_mma(cl_device_id device);

// Whether it has Intel's shuffles and block reads, at a sub-group size of our choice.
bool has_intel_subgroups(cl_device_id device);

// The index of the best of the devices that `wanted` names; an empty one names them all.
std::size_t choose_device(const std::vector<DeviceInfo>& found, std::string_view wanted);

}  // namespace kernpick::detail
