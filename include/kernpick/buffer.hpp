#pragma once

#include <CL/cl.h>

#include <cstddef>
#include <memory>
#include <ranges>
#include <span>
#include <type_traits>
#include <vector>

#include <kernpick/context.hpp>

namespace kernpick {

// A vector, array or span of numbers.
template <class Range>
concept HostData = std::ranges::contiguous_range<Range> &&
    std::is_trivially_copyable_v<std::ranges::range_value_t<Range>>;

// Untyped bytes on the device. Transfers take their turn in the context's queue, and return when
// they are done. Offsets are in bytes.
class Buffer {
 public:
  Buffer() = default;
  // Filled with zeros.
  Buffer(const Context& context, std::size_t bytes);
  template <HostData Range>
  Buffer(const Context& context, const Range& data)
      : Buffer(context, std::span{data}.size_bytes()) {
    write(data);
  }

  template <HostData Range>
  void write(const Range& data, std::size_t offset = 0) {
    write_bytes(std::as_bytes(std::span{data}), offset);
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

  [[nodiscard]] cl_mem mem() const;
  [[nodiscard]] std::size_t bytes() const;

 private:
  struct State;
  struct Release {
    void operator()(State* state) const;
  };

  void write_bytes(std::span<const std::byte> data, std::size_t offset);
  void read_bytes(std::span<std::byte> data, std::size_t offset) const;

  std::unique_ptr<State, Release> state_;
};

// Where a tensor starts: a buffer, which this does not own, and an offset in bytes. Any multiple
// of the element size is a valid offset.
struct Memory {
  Memory() = default;
  Memory(cl_mem buffer, std::size_t start = 0) : mem(buffer), offset(start) {}
  Memory(const Buffer& buffer, std::size_t start = 0) : mem(buffer.mem()), offset(start) {}

  cl_mem mem = nullptr;
  std::size_t offset = 0;
};

}  // namespace kernpick
