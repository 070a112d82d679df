#pragma once

#include <CL/cl.h>

#include <cstddef>
#include <memory>
#include <ranges>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include <kernpick/context.hpp>
#include <kernpick/memory.hpp>

namespace kernpick {

// A vector, array or span of numbers.
template <class Range>
concept HostData = std::ranges::contiguous_range<Range> &&
    std::is_trivially_copyable_v<std::ranges::range_value_t<Range>>;

// The same, if it outlives the call that is given it.
template <class Range>
concept LastingHostData = HostData<Range> && std::ranges::borrowed_range<Range>;

namespace detail {
// The types that are uploaded by mistake, for float and for std::int32_t.
enum class HostType { other, float64, int64 };

template <class Range, class Element = std::ranges::range_value_t<Range>>
inline constexpr HostType host_type = std::is_same_v<Element, double> ? HostType::float64
                                      : std::is_integral_v<Element> && sizeof(Element) == 8
                                          ? HostType::int64
                                          : HostType::other;
}  // namespace detail

// A copy between host and device that may still be under way. Leave both sides alone until wait()
// returns. The destructor waits too, but cannot report a failure.
class KERNPICK_API Transfer {
 public:
  Transfer() = default;

  void wait();

 private:
  friend class Buffer;
  struct KERNPICK_API Finish {
    void operator()(cl_event event) const;
  };

  std::unique_ptr<std::remove_pointer_t<cl_event>, Finish> event_;
};

// A buffer's contents in the host's reach. No layer may use the buffer while a copy of this lives.
template <class Element>
class Mapped : public std::span<Element> {
 private:
  friend class Buffer;
  Mapped(std::shared_ptr<void> mapping, std::size_t count)
      : std::span<Element>(static_cast<Element*>(mapping.get()), count),
        mapping_(std::move(mapping)) {}

  std::shared_ptr<void> mapping_;
};

// Untyped bytes on the device. `write`, `read` and `map` take their turn in the context's queue,
// and return when they are done. Offsets are in bytes. A layer refuses to read doubles, or 64-bit
// labels, where it knows that they were uploaded.
class KERNPICK_API Buffer {
 public:
  Buffer() = default;
  // Filled with zeros.
  Buffer(const Context& context, std::size_t bytes);
  template <HostData Range>
  Buffer(const Context& context, const Range& data)
      : Buffer(context, std::span{data}.size_bytes()) {
    write(data);
  }

  // A buffer whose storage is `data`, which must outlive it; reach the contents through map().
  // Destroying it waits for the queue. Intel's GPUs copy unless address and size are multiples of
  // 4096.
  template <LastingHostData Range>
  [[nodiscard]] static Buffer wrap(const Context& context, Range&& data) {
    return wrap_bytes(context, std::as_writable_bytes(std::span{data}), detail::host_type<Range>);
  }

  template <HostData Range>
  void write(const Range& data, std::size_t offset = 0) {
    write_bytes(std::as_bytes(std::span{data}), offset, detail::host_type<Range>);
  }
  template <HostData Range>
  void read(Range&& data, std::size_t offset = 0) const {
    read_bytes(std::as_writable_bytes(std::span{data}), offset);
  }
  template <class Element = float>
  [[nodiscard]] std::vector<Element> read() const {
    std::vector<Element> data(bytes() / sizeof(Element));
    read(data);
    return data;
  }

  // These start once the work that is now in the queue is done, and run beside what is enqueued
  // later.
  template <LastingHostData Range>
  [[nodiscard]] Transfer write_async(Range&& data, std::size_t offset = 0) {
    return start_write(std::as_bytes(std::span{data}), offset, detail::host_type<Range>);
  }
  template <LastingHostData Range>
  [[nodiscard]] Transfer read_async(Range&& data, std::size_t offset = 0) const {
    return start_read(std::as_writable_bytes(std::span{data}), offset);
  }

  // For reading and writing. It copies nothing if DeviceInfo::shares_host_memory.
  template <class Element = float>
  [[nodiscard]] Mapped<Element> map() {
    return {map_bytes(), bytes() / sizeof(Element)};
  }

  [[nodiscard]] cl_mem mem() const;
  [[nodiscard]] std::size_t bytes() const;

 private:
  friend struct Memory;
  struct State;
  struct KERNPICK_API Release {
    void operator()(State* state) const;
  };

  void write_bytes(std::span<const std::byte> data, std::size_t offset, detail::HostType type);
  void read_bytes(std::span<std::byte> data, std::size_t offset) const;
  Transfer start_write(std::span<const std::byte> data, std::size_t offset, detail::HostType type);
  Transfer start_read(std::span<std::byte> data, std::size_t offset) const;
  std::shared_ptr<void> map_bytes();
  static Buffer wrap_bytes(const Context& context, std::span<std::byte> data,
                           detail::HostType type);

  std::unique_ptr<State, Release> state_;
};

}  // namespace kernpick
