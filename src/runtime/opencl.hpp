// OpenCL's handles and status codes, in C++ terms.
#pragma once

#include <CL/cl.h>

#include <memory>
#include <string>
#include <string_view>
#include <type_traits>

#include "plan/basics.hpp"

namespace kernpick::detail {

struct Release {
  void operator()(cl_context handle) const { clReleaseContext(handle); }
  void operator()(cl_command_queue handle) const { clReleaseCommandQueue(handle); }
  void operator()(cl_program handle) const { clReleaseProgram(handle); }
  void operator()(cl_kernel handle) const { clReleaseKernel(handle); }
  void operator()(cl_mem handle) const { clReleaseMemObject(handle); }
  void operator()(cl_event handle) const { clReleaseEvent(handle); }
};

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Release>;

// Throws an Error that names the action and the status, unless that is CL_SUCCESS.
void check(cl_int status, std::string_view action);

// The same for a call that waits for the queue, where running out of resources means a fault.
void check_wait(cl_int status, std::string_view action);

// Calls one of the clCreate functions, whose last argument receives the status.
template <class Create, class... Arguments>
auto create(std::string_view action, Create function, Arguments... arguments) {
  cl_int status = CL_SUCCESS;
  auto* handle = function(arguments..., &status);
  check(status, action);
  return Owned<decltype(handle)>{handle};
}

// Calls one of the clGetInfo functions.
template <class Value, class Get, class... Subject>
Value query(Get get, Subject... subject) {
  constexpr std::string_view action = "querying an OpenCL object";
  Value value{};
  if constexpr (std::is_same_v<Value, std::string>) {
    std::size_t size = 0;
    check(get(subject..., 0, nullptr, &size), action);
    value.resize(size);
    check(get(subject..., size, value.data(), nullptr), action);
    value.erase(value.find_last_not_of(std::string_view{" \n\0", 3}) + 1);
  } else {
    // NOLINTNEXTLINE(bugprone-sizeof-expression): handles are pointers
    check(get(subject..., sizeof(Value), &value, nullptr), action);
  }
  return value;
}

}  // namespace kernpick::detail
