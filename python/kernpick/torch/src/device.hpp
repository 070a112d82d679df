// An OpenCL device as PyTorch sees it. It is opened at its first use, and never closed: backward
// passes and destructors of tensors may still need it as the process ends.
#pragma once

#include <ATen/core/Tensor.h>

#include <deque>
#include <map>
#include <mutex>

#include "pool.hpp"

namespace kernpick::aten {

constexpr c10::DeviceType device_type = c10::DeviceType::PrivateUse1;
constexpr std::size_t most_devices = 64;

class Device {
 public:
  [[nodiscard]] static c10::DeviceIndex count();
  // Of this thread.
  [[nodiscard]] static c10::DeviceIndex& current();
  // A negative index is the current device's.
  [[nodiscard]] static c10::DeviceIndex checked(c10::DeviceIndex index);
  [[nodiscard]] static Device& at(c10::DeviceIndex index);
  [[nodiscard]] static std::vector<Device*> all_open();

  // All share one queue. While PyTorch wants deterministic algorithms, none searches in the
  // background.
  [[nodiscard]] const Context& context(Precision precision);
  // For all that has one candidate, or none.
  [[nodiscard]] const Context& first_context() const { return first_context_; }
  [[nodiscard]] std::vector<Context> contexts();
  [[nodiscard]] Pool& pool() { return pool_; }

  // These two wait, and report an index that was out of range.
  void finish();
  void read(const Memory& from, void* to, std::size_t bytes);
  // It holds on to a tensor of the host until the copy is done.
  void start_write(const at::Tensor& from, const Memory& to, std::size_t bytes);
  void copy(const Memory& from, const Memory& to, std::size_t bytes);

 private:
  explicit Device(c10::DeviceIndex index);
  Options options(Precision precision, bool is_deterministic);
  void forget_finished_writes();

  Pool pool_;
  Context first_context_;
  std::mutex mutex_;
  std::map<std::pair<Precision, bool>, Context> contexts_;
  std::deque<std::pair<cl_event, at::Tensor>> writes_;
};

void check_opencl(cl_int status, const char* what);
[[nodiscard]] bool has_completed(cl_event event);

[[nodiscard]] Memory memory_at(const void* pointer);
[[nodiscard]] c10::Allocator* pinned_allocator();
[[nodiscard]] bool is_pinned(const void* pointer);

}  // namespace kernpick::aten
