#include <kernpick/buffer.hpp>

#include "api/state.hpp"

namespace kernpick {
namespace {

void require_inside(std::string_view action, std::size_t size, std::size_t offset,
                    std::size_t bytes) {
  if (offset > bytes || size > bytes - offset) {
    detail::refuse("Buffer::{}: {} bytes from offset {} do not fit in a buffer of {} bytes", action,
                   size, offset, bytes);
  }
}

}  // namespace

struct Buffer::State {
  std::shared_ptr<detail::ContextState> context;
  detail::Owned<cl_mem> mem;
  std::size_t bytes;
};

void Buffer::Release::operator()(State* state) const { delete state; }

Buffer::Buffer(const Context& context, std::size_t bytes) {
  // OpenCL has no empty buffers; this one serves as the bias of a layer that has none.
  if (bytes == 0) return;
  const auto& shared = detail::Access::state(context);
  if (bytes > static_cast<std::size_t>(context.info().memory_bytes)) {
    detail::fail(ErrorCode::out_of_memory, "Buffer: {} bytes are asked for, and the device has {}",
                 bytes, context.info().memory_bytes);
  }
  state_.reset(new State{shared, shared->queue.allocate(bytes), bytes});
  shared->queue.clear(mem(), bytes);
}

cl_mem Buffer::mem() const { return state_ ? state_->mem.get() : nullptr; }
std::size_t Buffer::bytes() const { return state_ ? state_->bytes : 0; }

void Buffer::write_bytes(std::span<const std::byte> data, std::size_t offset) {
  require_inside("write", data.size(), offset, bytes());
  if (!data.empty()) state_->context->queue.write({mem(), offset}, data);
}

void Buffer::read_bytes(std::span<std::byte> data, std::size_t offset) const {
  require_inside("read", data.size(), offset, bytes());
  if (!data.empty()) state_->context->queue.read({mem(), offset}, data);
}

}  // namespace kernpick
