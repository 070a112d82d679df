#pragma once

#include <stdexcept>
#include <string>

#include <kernpick/export.h>

namespace kernpick {

enum class ErrorCode {
  bad_input,      // nothing was enqueued, and the context stays usable
  out_of_memory,  // on the device or the host, or past Options::scratch_limit
  device_lost,    // the context can run nothing more
  no_device,      // there is no OpenCL device, or none of the given name
  no_candidate,   // no kernel both ran and was right
  driver,         // any other failure of OpenCL or CLBlast
};

class KERNPICK_API Error : public std::runtime_error {
 public:
  Error(ErrorCode code, const std::string& message) : std::runtime_error(message), code_(code) {}

  [[nodiscard]] ErrorCode code() const noexcept { return code_; }

 private:
  ErrorCode code_;
};

}  // namespace kernpick
