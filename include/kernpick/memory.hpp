#pragma once

#include <CL/cl.h>

#include <cstddef>
#include <functional>

#include <kernpick/export.h>

namespace kernpick {

class Buffer;

// Where a tensor starts: a buffer, which this does not own, and an offset in bytes. Any multiple
// of the element size is a valid offset.
struct KERNPICK_API Memory {
  Memory() = default;
  Memory(cl_mem buffer, std::size_t start = 0) : mem(buffer), offset(start) {}
  Memory(const Buffer& buffer, std::size_t start = 0);

  cl_mem mem = nullptr;
  std::size_t offset = 0;
};

// The caller's source of scratch and trial buffers. Give both functions or neither. They are called
// on any thread that uses the context, until its last layer is gone, and must not run a layer.
struct Allocator {
  // Sizes are multiples of this, and offsets must be.
  static constexpr std::size_t alignment = 128;

  // A null `mem`, or an exception, means that there is no room.
  std::function<Memory(cl_context context, std::size_t bytes)> allocate{};
  // Work that uses the memory may still be in the context's queue, so only later work in that queue
  // may reuse it. It must not throw.
  std::function<void(const Memory& memory)> release{};
};

}  // namespace kernpick
