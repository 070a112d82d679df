// kernpick-helper compiles for the library in a process of its own, since on some drivers the
// builds of one process do not overlap. It reads a greeting, the device's name and the build
// options, and says that it is ready. It then answers each source with a binary.
#pragma once

#include <CL/cl.h>

#include <memory>
#include <optional>
#include <string>

#include "runtime/channel.hpp"

namespace kernpick::detail {

// The program beside the library's own file, or else its bare name, to be found on the PATH. Empty
// on a system that has no helper.
std::string installed_helper();

// The path made absolute. Throws if it is not that of a program.
std::string named_helper(const std::string& path);

// A running helper. It is killed with this object, or with the thread that made it.
class Helper {
 public:
  virtual ~Helper() = default;

  // These fail if it has died or talks nonsense, or once `go_on` returns false.
  [[nodiscard]] virtual bool open(cl_device_id device, const std::string& options,
                                  const Channel::GoOn& go_on) const = 0;
  [[nodiscard]] virtual std::optional<std::string> binary_for(const std::string& source,
                                                              const Channel::GoOn& go_on) const = 0;
};

// Null if it cannot be started.
std::unique_ptr<Helper> start_helper(const std::string& program);

}  // namespace kernpick::detail
