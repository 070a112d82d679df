// A device's memory, in blocks that are cut from a few large buffers and joined again when they are
// free. There is one in-order queue, so a block can serve again at once.
#pragma once

#include <c10/core/CachingDeviceAllocator.h>

#include <array>
#include <cstdint>
#include <map>
#include <mutex>
#include <set>
#include <vector>

#include <kernpick/kernpick.hpp>

namespace kernpick::aten {

// What PyTorch takes for a pointer. It names a device, a buffer and an offset, and is no valid
// address of the host.
using Address = std::uintptr_t;

class Pool {
 public:
  using Statistics = c10::CachingDeviceAllocator::DeviceStats;

  explicit Pool(c10::DeviceIndex device) : device_(device) {}

  [[nodiscard]] static c10::DeviceIndex device_of(Address address);
  [[nodiscard]] Memory memory_at(Address address) const;
  [[nodiscard]] Address address_of(const Memory& memory) const;

  // Throws PyTorch's OutOfMemoryError.
  [[nodiscard]] Address allocate(const Context& context, std::size_t bytes);
  void release(Address address);
  void empty_cache();

  [[nodiscard]] Statistics statistics() const;
  void reset(void (c10::CachingAllocator::Stat::*part)());

 private:
  struct Segment {
    cl_mem mem = nullptr;
    std::size_t bytes = 0;
    bool is_for_small_blocks = false;
  };
  struct Block {
    std::size_t bytes;
    bool is_free;
  };
  using BySize = std::set<std::pair<std::size_t, Address>>;

  [[nodiscard]] Address start_of(std::size_t segment) const;
  BySize& free_blocks_beside(Address address);
  void add_free_block(Address address, std::size_t bytes);
  bool add_segment(const Context& context, std::size_t bytes, bool is_for_small_blocks);
  void release_unused_segments();

  c10::DeviceIndex device_;
  mutable std::mutex mutex_;
  std::vector<Segment> segments_;
  std::map<Address, Block> blocks_;
  std::array<BySize, 2>
      free_blocks_;  // large and small, apart so that no small block pins a large segment
  Statistics statistics_;
};

}  // namespace kernpick::aten
