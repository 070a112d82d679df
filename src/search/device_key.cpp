#include "search/device_key.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "system/host.hpp"

namespace kernpick::detail {

std::string DeviceKey::text() const {
  if (!is_complete()) return fmt::format("{}\n{}", name, driver);
  return fmt::format("{}\n{}\n{}\n{}", name, driver, platform, compute_units);
}

DeviceKey key_of(const DeviceInfo& device) {
  // PoCL reports all of the machine's cores. They are read once, so that a context keeps its key.
  static const Index cores = allowed_cores();
  return {device.name, device.driver, device.platform,
          device.is_cpu ? std::min(device.compute_units, cores) : device.compute_units};
}

}  // namespace kernpick::detail
