// kernpick as a device of LibTorch. Link kernpick::torch.
#pragma once

#include <c10/core/Device.h>

namespace kernpick {

// The device "kernpick:index". They are numbered as preferred_devices() lists them.
[[nodiscard]] __attribute__((visibility("default"))) c10::Device torch_device(
    c10::DeviceIndex index = 0);

}  // namespace kernpick
