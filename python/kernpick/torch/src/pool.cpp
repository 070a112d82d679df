#include "pool.hpp"

#include <algorithm>

namespace kernpick::aten {
namespace {

constexpr int offset_bits = 36, segment_bits = 20, device_bits = 6;
constexpr Address never_mapped = Address{1} << (offset_bits + segment_bits + device_bits);
constexpr std::size_t mebibyte = 1 << 20, block_alignment = 512;
constexpr std::size_t largest_small_block = mebibyte;

std::size_t bits_of(Address address, int first, int count) {
  return address >> first & ((Address{1} << count) - 1);
}
std::size_t segment_of(Address address) { return bits_of(address, offset_bits, segment_bits); }
std::size_t rounded_up(std::size_t bytes, std::size_t unit) {
  return (bytes + unit - 1) / unit * unit;
}

// Blocks of a few megabytes share a segment, and larger ones have their own.
std::size_t segment_bytes_for(std::size_t block) {
  return block > largest_small_block && block < 10 * mebibyte ? 20 * mebibyte
                                                              : rounded_up(block, 2 * mebibyte);
}

}  // namespace

c10::DeviceIndex Pool::device_of(Address address) {
  return static_cast<c10::DeviceIndex>(bits_of(address, offset_bits + segment_bits, device_bits));
}

Address Pool::start_of(std::size_t segment) const {
  return never_mapped | ((static_cast<Address>(device_) << segment_bits | segment) << offset_bits);
}

Memory Pool::memory_at(Address address) const {
  const std::scoped_lock lock{mutex_};
  return {segments_.at(segment_of(address)).mem, bits_of(address, 0, offset_bits)};
}

Address Pool::address_of(const Memory& memory) const {
  const std::scoped_lock lock{mutex_};
  return start_of(std::ranges::find(segments_, memory.mem, &Segment::mem) - segments_.begin()) +
         memory.offset;
}

Pool::BySize& Pool::free_blocks_beside(Address address) {
  return free_blocks_[segments_[segment_of(address)].is_for_small_blocks];
}

void Pool::add_free_block(Address address, std::size_t bytes) {
  blocks_[address] = {bytes, true};
  free_blocks_beside(address).emplace(bytes, address);
}

bool Pool::add_segment(const Context& context, std::size_t bytes, bool is_for_small_blocks) {
  const DeviceInfo& info = context.info();
  const std::int64_t room = std::min({info.memory_bytes - statistics_.reserved_bytes[0].current,
                                      info.max_buffer_bytes, std::int64_t{1} << (offset_bits - 1)});
  if (std::cmp_greater(bytes, room)) return false;
  cl_mem mem = clCreateBuffer(context.context(), CL_MEM_READ_WRITE, bytes, nullptr, nullptr);
  if (mem == nullptr) return false;
  // Drivers allocate at a buffer's first use, and only then find that there is no room.
  const cl_uint zero = 0;
  if (clEnqueueFillBuffer(context.queue(), mem, &zero, sizeof zero, 0, sizeof zero, 0, nullptr,
                          nullptr) != CL_SUCCESS) {
    clReleaseMemObject(mem);
    return false;
  }
  const std::size_t index =
      std::ranges::find(segments_, nullptr, &Segment::mem) - segments_.begin();
  segments_.resize(std::max(segments_.size(), index + 1));
  segments_[index] = {mem, bytes, is_for_small_blocks};
  add_free_block(start_of(index), bytes);
  statistics_.segment[0].increase(1);
  statistics_.reserved_bytes[0].increase(bytes);
  return true;
}

Address Pool::allocate(const Context& context, std::size_t bytes) {
  const std::scoped_lock lock{mutex_};
  bytes = rounded_up(bytes, block_alignment);
  const bool is_small = bytes <= largest_small_block;
  BySize& candidates = free_blocks_[is_small];
  if (candidates.lower_bound({bytes, 0}) == candidates.end() &&
      !add_segment(context, segment_bytes_for(bytes), is_small)) {
    ++statistics_.num_alloc_retries;
    release_unused_segments();
    clFinish(context.queue());
    const bool fits = add_segment(context, bytes, is_small);
    statistics_.num_ooms += fits ? 0 : 1;
    TORCH_CHECK_WITH(OutOfMemoryError, fits, "kernpick:", +device_,
                     " is out of memory. Tried to allocate ", bytes, " bytes, with ",
                     statistics_.allocated_bytes[0].current, " in use. ", context.info().name,
                     " has ", context.info().memory_bytes, ", and allows ",
                     context.info().max_buffer_bytes, " in one tensor.");
  }
  const auto [available, address] = candidates.extract(candidates.lower_bound({bytes, 0})).value();
  if (available - bytes <= (is_small ? 0 : largest_small_block)) bytes = available;
  blocks_[address] = {bytes, false};
  if (available > bytes) add_free_block(address + bytes, available - bytes);
  statistics_.allocation[0].increase(1);
  statistics_.allocated_bytes[0].increase(bytes);
  return address;
}

void Pool::release(Address address) {
  const std::scoped_lock lock{mutex_};
  const auto block = blocks_.find(address);
  std::size_t bytes = block->second.bytes;
  statistics_.allocation[0].decrease(1);
  statistics_.allocated_bytes[0].decrease(bytes);
  const auto absorb = [&](auto neighbour) {
    const auto [start, other] = *neighbour;
    if (!other.is_free || segment_of(start) != segment_of(address)) return;
    free_blocks_beside(start).erase({other.bytes, start});
    blocks_.erase(neighbour);
    address = std::min(address, start);
    bytes += other.bytes;
  };
  if (std::next(block) != blocks_.end()) absorb(std::next(block));
  if (block != blocks_.begin()) absorb(std::prev(block));
  blocks_.erase(block);
  add_free_block(address, bytes);
}

void Pool::release_unused_segments() {
  for (std::size_t index = 0; index < segments_.size(); ++index) {
    Segment& segment = segments_[index];
    if (free_blocks_[segment.is_for_small_blocks].erase({segment.bytes, start_of(index)}) == 0)
      continue;
    blocks_.erase(start_of(index));
    statistics_.segment[0].decrease(1);
    statistics_.reserved_bytes[0].decrease(segment.bytes);
    clReleaseMemObject(std::exchange(segment, {}).mem);
  }
}

void Pool::empty_cache() {
  const std::scoped_lock lock{mutex_};
  release_unused_segments();
}

Pool::Statistics Pool::statistics() const {
  const std::scoped_lock lock{mutex_};
  return statistics_;
}

void Pool::reset(void (c10::CachingAllocator::Stat::*part)()) {
  const std::scoped_lock lock{mutex_};
  for (auto* each : {&statistics_.allocation, &statistics_.segment, &statistics_.allocated_bytes,
                     &statistics_.reserved_bytes})
    (each->front().*part)();
}

}  // namespace kernpick::aten
