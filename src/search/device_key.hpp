#pragma once

#include <compare>
#include <string>

#include <kernpick/device.hpp>

#include "plan/basics.hpp"

namespace kernpick::detail {

// Devices with equal keys share picks and measured limits. A name alone may cover cards of several
// sizes, and Mesa's two platforms give one card the same name and driver version.
struct DeviceKey {
  std::string name{};
  std::string driver{};
  std::string platform{};
  Index compute_units = 0;  // of a CPU, only those that the process may run on

  // Release 0.1 recorded the name and the driver alone, so its keys equal no device's.
  [[nodiscard]] bool is_complete() const { return compute_units > 0; }

  // For the names of the cache's entries.
  [[nodiscard]] std::string text() const;

  auto operator<=>(const DeviceKey&) const = default;
};

[[nodiscard]] DeviceKey key_of(const DeviceInfo& device);

}  // namespace kernpick::detail
