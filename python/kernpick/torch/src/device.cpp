#include "device.hpp"

#include <ATen/Context.h>

#include <atomic>
#include <cstdlib>

namespace kernpick::aten {
namespace {

std::array<std::atomic<Device*>, most_devices> open_devices;

// As Options::device takes them. With KERNPICK_DEVICE, there is only the one that it names.
const std::vector<std::optional<std::string>>& device_names() {
  static const auto* const names = [] {
    auto* found = new std::vector<std::optional<std::string>>;
    const char* chosen = std::getenv("KERNPICK_DEVICE");
    if (chosen != nullptr && *chosen != 0) {
      found->emplace_back();
      return found;
    }
    for (const std::size_t index : preferred_devices()) found->emplace_back(std::to_string(index));
    found->resize(std::min(found->size(), most_devices));
    return found;
  }();
  return *names;
}

}  // namespace

void check_opencl(cl_int status, const char* what) {
  TORCH_CHECK(status == CL_SUCCESS, "kernpick: ", what, " failed with OpenCL's error ", status);
}

bool has_completed(cl_event event) {
  cl_int state = CL_COMPLETE;
  check_opencl(
      clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, nullptr),
      "a query of an event");
  return state <= CL_COMPLETE;
}

Memory memory_at(const void* pointer) {
  const auto address = reinterpret_cast<Address>(pointer);
  return Device::at(Pool::device_of(address)).pool().memory_at(address);
}

c10::DeviceIndex Device::count() { return static_cast<c10::DeviceIndex>(device_names().size()); }

c10::DeviceIndex& Device::current() {
  thread_local c10::DeviceIndex index = 0;
  return index;
}

c10::DeviceIndex Device::checked(c10::DeviceIndex index) {
  if (index < 0) index = current();
  TORCH_CHECK(index < count(), "there is no device kernpick:", +index, ", since OpenCL has ",
              +count(), " to use. `kernpick devices` lists them");
  return index;
}

Device& Device::at(c10::DeviceIndex index) {
  index = checked(index);
  std::atomic<Device*>& device = open_devices.at(static_cast<unsigned char>(index));
  if (device == nullptr) {
    static std::mutex opening;
    const std::scoped_lock lock{opening};
    if (device == nullptr) device = new Device{index};
  }
  return *device;
}

std::vector<Device*> Device::all_open() {
  std::vector<Device*> all{open_devices.begin(), open_devices.end()};
  std::erase(all, nullptr);
  return all;
}

Device::Device(c10::DeviceIndex index)
    : pool_(index), first_context_([&] {
        Options first = options(Precision::float32, false);
        first.device = device_names()[index];
        return first;
      }()) {
  contexts_.emplace(std::pair{Precision::float32, false}, first_context_);
}

Options Device::options(Precision precision, bool is_deterministic) {
  Options chosen{
      .precision = precision,
      .allocator = {
          .allocate =
              [this](cl_context, std::size_t bytes) {
                return pool_.memory_at(pool_.allocate(first_context_, bytes));
              },
          .release = [this](const Memory& memory) { pool_.release(pool_.address_of(memory)); }}};
  if (is_deterministic || std::getenv("KERNPICK_BACKGROUND") == nullptr)
    chosen.background = !is_deterministic;
  return chosen;
}

const Context& Device::context(Precision precision) {
  if (first_context_.info().is_cpu) precision = Precision::float32;
  const std::pair kind{precision, at::globalContext().deterministicAlgorithms()};
  const std::scoped_lock lock{mutex_};
  if (!contexts_.contains(kind))
    contexts_.emplace(kind,
                      Context::adopt(first_context_.queue(), options(precision, kind.second)));
  return contexts_.at(kind);
}

std::vector<Context> Device::contexts() {
  const std::scoped_lock lock{mutex_};
  std::vector<Context> all;
  all.reserve(contexts_.size());
  for (const auto& [kind, each] : contexts_) all.push_back(each);
  return all;
}

void Device::finish() {
  first_context_.finish();
  forget_finished_writes();
}

void Device::read(const Memory& from, void* to, std::size_t bytes) {
  check_opencl(clEnqueueReadBuffer(first_context_.queue(), from.mem, CL_TRUE, from.offset, bytes,
                                   to, 0, nullptr, nullptr),
               "a copy to the host");
  finish();
}

void Device::start_write(const at::Tensor& from, const Memory& to, std::size_t bytes) {
  forget_finished_writes();
  cl_event done = nullptr;
  check_opencl(clEnqueueWriteBuffer(first_context_.queue(), to.mem, CL_FALSE, to.offset, bytes,
                                    from.const_data_ptr(), 0, nullptr, &done),
               "a copy to the device");
  clFlush(first_context_.queue());
  const std::scoped_lock lock{mutex_};
  writes_.emplace_back(done, from);
}

void Device::copy(const Memory& from, const Memory& to, std::size_t bytes) {
  check_opencl(clEnqueueCopyBuffer(first_context_.queue(), from.mem, to.mem, from.offset, to.offset,
                                   bytes, 0, nullptr, nullptr),
               "a copy");
}

void Device::forget_finished_writes() {
  std::vector<at::Tensor> finished;  // released after the lock, since that may wait for Python's
  const std::scoped_lock lock{mutex_};
  for (; !writes_.empty() && has_completed(writes_.front().first); writes_.pop_front()) {
    clReleaseEvent(writes_.front().first);
    finished.push_back(std::move(writes_.front().second));
  }
}

}  // namespace kernpick::aten
