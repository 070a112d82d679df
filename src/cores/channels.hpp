// The channels core, for NHWC: a vector of adjacent channels to a work-item.
#pragma once

#include "cores/reduce.hpp"

namespace kernpick::detail {

// The widest vector that suits the device and the type, is at most `most`, and divides the
// channels.
inline Index channel_width(const Device& device, DataType type, Index channels, Index most = 16) {
  const Index native =
      device.is_cpu ? std::clamp<Index>(device.vector_width, 4, 16) : widest_load / bytes_of(type);
  for (const Index width : {16, 8, 4}) {
    if (width <= std::min(native, most) && channels % width == 0) return width;
  }
  return !device.is_cpu && is_narrow(type) && most >= 2 && channels % 2 == 0 ? 2 : 1;
}

// For a kernel that keeps many vectors.
inline Index widest_in_registers(const Device& device) {
  return !device.is_cpu && device.registers == RegisterBudget::small ? 4 : 16;
}

inline Index channels_group(const Device& device) {
  return std::min<Index>(128, small_group(device));
}

inline Define needs_alignment(const Device& device, Index width) {
  return {"NEEDS_ALIGNMENT", !device.is_cpu && width > 1};
}

}  // namespace kernpick::detail
