// Tells PyTorch of the device: its name, its one stream, its events and its hooks.
#include <ATen/detail/PrivateUse1HooksInterface.h>
#include <c10/core/impl/DeviceGuardImplInterface.h>
#include <torch/library.h>

#include "generator.hpp"
#include "kernels.hpp"
#include "kernpick/torch.hpp"

namespace kernpick::aten {
namespace {

class Guard final : public c10::impl::DeviceGuardImplInterface {
 public:
  [[nodiscard]] c10::DeviceType type() const override { return device_type; }
  [[nodiscard]] c10::DeviceIndex deviceCount() const noexcept override try {
    return Device::count();
  } catch (const Error&) {
    return 0;
  }
  [[nodiscard]] c10::Device getDevice() const override { return {device_type, Device::current()}; }
  [[nodiscard]] c10::Device exchangeDevice(c10::Device device) const override {
    return {device_type, std::exchange(Device::current(), Device::checked(device.index()))};
  }
  void setDevice(c10::Device device) const override {
    Device::current() = Device::checked(device.index());
  }
  void uncheckedSetDevice(c10::Device device) const noexcept override {
    Device::current() = device.index();
  }
  void synchronizeDevice(c10::DeviceIndex index) const override { Device::at(index).finish(); }

  // Every stream of a device is its one queue, which keeps any order that a program asks for.
  [[nodiscard]] c10::Stream getStream(c10::Device device) const override {
    return c10::Stream{c10::Stream::DEFAULT, {device_type, Device::checked(device.index())}};
  }
  [[nodiscard]] c10::Stream getDefaultStream(c10::Device device) const override {
    return getStream(device);
  }
  [[nodiscard]] c10::Stream getNewStream(c10::Device device, int /*priority*/) const override {
    return getStream(device);
  }
  [[nodiscard]] c10::Stream getStreamFromGlobalPool(c10::Device device,
                                                    bool /*is_urgent*/) const override {
    return getStream(device);
  }
  [[nodiscard]] c10::Stream exchangeStream(c10::Stream stream) const override { return stream; }
  void synchronizeStream(const c10::Stream& stream) const override {
    synchronizeDevice(stream.device_index());
  }
  [[nodiscard]] bool queryStream(const c10::Stream& stream) const override {
    synchronizeStream(stream);
    return true;
  }

  void record(void** event, const c10::Stream& stream, c10::DeviceIndex index,
              c10::EventFlag /*flag*/) const override {
    destroyEvent(std::exchange(*event, nullptr), index);
    cl_command_queue queue = Device::at(stream.device_index()).first_context().queue();
    check_opencl(clEnqueueMarkerWithWaitList(queue, 0, nullptr, reinterpret_cast<cl_event*>(event)),
                 "recording an event");
    clFlush(queue);
  }
  void destroyEvent(void* event, c10::DeviceIndex /*index*/) const noexcept override {
    if (event != nullptr) clReleaseEvent(static_cast<cl_event>(event));
  }
  // Copies between devices pass through the host and wait, so no queue need wait for another.
  void block(void* /*event*/, const c10::Stream& /*stream*/) const override {}
  [[nodiscard]] bool queryEvent(void* event) const override {
    return event == nullptr || has_completed(static_cast<cl_event>(event));
  }
  void synchronizeEvent(void* event) const override {
    if (event != nullptr)
      check_opencl(clWaitForEvents(1, reinterpret_cast<cl_event*>(&event)), "waiting for an event");
  }
};

class Hooks final : public at::PrivateUse1HooksInterface {
 public:
  [[nodiscard]] bool isBuilt() const override { return true; }
  [[nodiscard]] bool isAvailable() const override { return deviceCount() > 0; }
  [[nodiscard]] bool hasPrimaryContext(c10::DeviceIndex /*index*/) const override {
    return !Device::all_open().empty();
  }
  [[nodiscard]] c10::DeviceIndex deviceCount() const override { return Guard{}.deviceCount(); }
  [[nodiscard]] c10::DeviceIndex getCurrentDevice() const override { return Device::current(); }
  void setCurrentDevice(c10::DeviceIndex index) const override {
    Guard{}.setDevice(torch_device(index));
  }
  [[nodiscard]] c10::DeviceIndex exchangeDevice(c10::DeviceIndex index) const override {
    return Guard{}.exchangeDevice(torch_device(index)).index();
  }
  [[nodiscard]] c10::DeviceIndex maybeExchangeDevice(c10::DeviceIndex index) const override {
    return exchangeDevice(index);
  }
  [[nodiscard]] const at::Generator& getDefaultGenerator(c10::DeviceIndex index) const override {
    return default_generator(index);
  }
  [[nodiscard]] at::Generator getNewGenerator(c10::DeviceIndex index) const override {
    return new_generator(index);
  }
  [[nodiscard]] at::Device getDeviceFromPtr(void* pointer) const override {
    return torch_device(Pool::device_of(reinterpret_cast<Address>(pointer)));
  }
  [[nodiscard]] c10::Allocator* getPinnedMemoryAllocator() const override {
    return pinned_allocator();
  }
  [[nodiscard]] bool isPinnedPtr(const void* pointer) const override { return is_pinned(pointer); }
  void resizePrivateUse1Bytes(const c10::Storage& storage, std::size_t bytes) const override {
    resize_storage(storage, bytes);
  }
};

const bool has_backend = [] {
  c10::register_privateuse1_backend("kernpick");
  c10::impl::registerDeviceGuard(device_type, new Guard);
  at::RegisterPrivateUse1HooksInterface(new Hooks);
  return true;
}();

std::vector<Context> contexts_of(std::int64_t index) {
  return Device::at(static_cast<c10::DeviceIndex>(index)).contexts();
}

// What PyTorch has no words for. Python reaches these as torch.ops.kernpick.
TORCH_LIBRARY(kernpick, library) {
  library.def("device_count", []() -> std::int64_t { return Guard{}.deviceCount(); });
  library.def("most_devices", []() -> std::int64_t { return most_devices; });
  library.def("device_name",
              [](std::int64_t index) { return contexts_of(index).front().info().name; });
  library.def("default_generator", [](std::int64_t index) {
    return default_generator(static_cast<c10::DeviceIndex>(index));
  });
  library.def("wait_for_searches", [](std::int64_t index) {
    for (const Context& context : contexts_of(index)) context.wait_for_searches();
  });
  library.def("picks", [](std::int64_t index) {
    std::vector<std::string> exports;
    for (const Context& context : contexts_of(index)) exports.push_back(context.export_picks());
    return exports;
  });
  library.def("host_calls", host_calls);
}

}  // namespace
}  // namespace kernpick::aten

c10::Device kernpick::torch_device(c10::DeviceIndex index) { return {aten::device_type, index}; }
