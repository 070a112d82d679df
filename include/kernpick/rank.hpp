// Which device is faster for given problems, at their size.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include <kernpick/device.hpp>
#include <kernpick/problem.hpp>

namespace kernpick {

// Of one call on the pick.
struct CallTimes {
  Seconds resident{};  // with its tensors on the device, in a burst of calls
  // From all that it reads on the host to all that it writes back there. A device that shares the
  // host's memory maps the tensors, and copies nothing.
  Seconds with_transfers{};
};

struct DeviceRank {
  std::size_t index = 0;  // in devices()
  DeviceInfo device{};
  std::vector<CallTimes> problems{};  // in the order given
  CallTimes total{};
  std::string error{};  // if there is one, there are no times
};

// Tunes and times the problems on every device; Options::device is not read. The device with the
// least total.with_transfers comes first, and those that failed come last.
[[nodiscard]] KERNPICK_API std::vector<DeviceRank> rank_devices(
    const std::vector<Problem>& problems, const Options& options = {});

}  // namespace kernpick
