// PyTorch's allocators: of the devices' memory, and of pinned memory on the host.
#include <bit>

#include "device.hpp"

namespace kernpick::aten {
namespace {

using c10::CachingAllocator::Stat;

class TensorAllocator final : public c10::DeviceAllocator {
 public:
  c10::DataPtr allocate(std::size_t bytes) override {
    const c10::Device where{device_type, Device::checked(-1)};
    if (bytes == 0) return {nullptr, where};
    Device& device = Device::at(where.index());
    // NOLINTNEXTLINE(performance-no-int-to-ptr): it is never followed
    void* pointer = reinterpret_cast<void*>(device.pool().allocate(device.first_context(), bytes));
    return {pointer, pointer, release, where};
  }
  [[nodiscard]] c10::DeleterFnPtr raw_deleter() const override { return release; }
  void copy_data(void* to, const void* from, std::size_t bytes) const override {
    if (bytes > 0)
      Device::at(Pool::device_of(reinterpret_cast<Address>(to)))
          .copy(memory_at(from), memory_at(to), bytes);
  }

  bool initialized() override { return !Device::all_open().empty(); }
  void emptyCache(c10::MempoolId_t /*pool*/) override {
    for (Device* device : Device::all_open()) device->pool().empty_cache();
  }
  void recordStream(const c10::DataPtr& /*pointer*/, c10::Stream /*stream*/) override {}
  Pool::Statistics getDeviceStats(c10::DeviceIndex index) override {
    return Device::at(index).pool().statistics();
  }
  void resetAccumulatedStats(c10::DeviceIndex index) override {
    Device::at(index).pool().reset(&Stat::reset_accumulated);
  }
  void resetPeakStats(c10::DeviceIndex index) override {
    Device::at(index).pool().reset(&Stat::reset_peak);
  }
  // OpenCL does not say what other processes have taken.
  std::pair<std::size_t, std::size_t> getMemoryInfo(c10::DeviceIndex index) override {
    const std::int64_t total = Device::at(index).first_context().info().memory_bytes;
    return {total - getDeviceStats(index).reserved_bytes[0].current, total};
  }

 private:
  static void release(void* pointer) {
    const auto address = reinterpret_cast<Address>(pointer);
    if (pointer != nullptr) Device::at(Pool::device_of(address)).pool().release(address);
  }
};

// Drivers pin what they allocate on the host and have mapped. That is slow, so all is kept.
class PinnedAllocator final : public c10::Allocator {
 public:
  static PinnedAllocator& instance() {
    static auto* const only = new PinnedAllocator;
    return *only;
  }

  c10::DataPtr allocate(std::size_t bytes) override {
    bytes = std::bit_ceil(std::max<std::size_t>(bytes, 4096));
    const std::scoped_lock lock{mutex_};
    std::vector<void*>& unused = unused_[bytes];
    if (unused.empty()) sizes_[unused.emplace_back(mapped(bytes))] = bytes;
    void* pointer = unused.back();
    unused.pop_back();
    return {pointer, pointer, release, c10::kCPU};
  }
  void copy_data(void* to, const void* from, std::size_t bytes) const override {
    default_copy_data(to, from, bytes);
  }

  bool has(const void* pointer) {
    const std::scoped_lock lock{mutex_};
    return sizes_.contains(pointer);
  }

 private:
  static void* mapped(std::size_t bytes) {
    const Context& context = Device::at(-1).first_context();
    cl_int status = CL_SUCCESS;
    cl_mem mem = clCreateBuffer(context.context(), CL_MEM_ALLOC_HOST_PTR, bytes, nullptr, &status);
    check_opencl(status, "pinning memory");
    void* pointer = clEnqueueMapBuffer(context.queue(), mem, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                                       bytes, 0, nullptr, nullptr, &status);
    if (status != CL_SUCCESS) clReleaseMemObject(mem);
    check_opencl(status, "pinning memory");
    return pointer;
  }
  static void release(void* pointer) {
    PinnedAllocator& self = instance();
    const std::scoped_lock lock{self.mutex_};
    self.unused_[self.sizes_.at(pointer)].push_back(pointer);
  }

  std::mutex mutex_;
  std::map<const void*, std::size_t> sizes_;
  std::map<std::size_t, std::vector<void*>> unused_;
};

const bool has_allocator = [] {
  c10::SetAllocator(device_type, new TensorAllocator);
  return true;
}();

}  // namespace

c10::Allocator* pinned_allocator() { return &PinnedAllocator::instance(); }
bool is_pinned(const void* pointer) { return PinnedAllocator::instance().has(pointer); }

}  // namespace kernpick::aten
