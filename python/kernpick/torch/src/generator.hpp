#pragma once

#include <ATen/core/Generator.h>

#include <cstdint>
#include <optional>

namespace kernpick::aten {

[[nodiscard]] at::Generator new_generator(c10::DeviceIndex index);
[[nodiscard]] const at::Generator& default_generator(c10::DeviceIndex index);

// The seed for one call of the library, from the given generator or else the device's.
[[nodiscard]] std::uint64_t next_seed(const std::optional<at::Generator>& given,
                                      c10::Device device);

}  // namespace kernpick::aten
