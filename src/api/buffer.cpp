#include <kernpick/buffer.hpp>

#include <atomic>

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
  bool wraps_host_memory = false;
  std::atomic<bool> is_exposed = false;  // then the caller may change it unseen

  // The place of an upload, which is recorded.
  Memory receive(std::span<const std::byte> data, std::size_t offset, detail::HostType type) const {
    const Memory to{mem.get(), offset};
    if (!is_exposed) context->wide_uploads.record(to, data, type);
    return to;
  }

  cl_mem expose() {
    if (!is_exposed.exchange(true)) context->wide_uploads.forget(mem.get());
    return mem.get();
  }
};

Memory::Memory(const Buffer& buffer, std::size_t start)
    : mem(buffer.state_ ? buffer.state_->mem.get() : nullptr), offset(start) {}

// Work in the queue may still use the caller's memory, which may be freed next.
void Buffer::Release::operator()(State* state) const {
  if (state->wraps_host_memory) state->context->queue.drain();
  state->context->wide_uploads.forget(state->mem.get());
  delete state;
}

void Transfer::Finish::operator()(cl_event event) const {
  const detail::Owned<cl_event> owned{event};
  detail::drain(event);
}

void Transfer::wait() {
  // A failed wait may leave the copy under way, so Finish waits again before the error gets out.
  if (const auto event = std::move(event_)) detail::await(event.get());
}

Buffer::Buffer(const Context& context, std::size_t bytes) {
  // OpenCL has no empty buffers; this one serves as the bias of a layer that has none.
  if (bytes == 0) return;
  const auto& shared = detail::Access::state(context);
  if (bytes > static_cast<std::size_t>(context.info().memory_bytes)) {
    detail::fail(ErrorCode::out_of_memory, "Buffer: {} bytes are asked for, and the device has {}",
                 bytes, context.info().memory_bytes);
  }
  state_.reset(new State{shared, shared->queue.allocate(bytes), bytes});
  shared->queue.clear(*this, bytes);
}

Buffer Buffer::wrap_bytes(const Context& context, std::span<std::byte> data,
                          detail::HostType type) {
  const auto& shared = detail::Access::state(context);
  Buffer buffer;
  if (data.empty()) return buffer;
  buffer.state_.reset(new State{shared, shared->queue.wrap(data), data.size(), true});
  buffer.state_->receive(data, 0, type);
  return buffer;
}

cl_mem Buffer::mem() const { return state_ ? state_->expose() : nullptr; }
std::size_t Buffer::bytes() const { return state_ ? state_->bytes : 0; }

void Buffer::write_bytes(std::span<const std::byte> data, std::size_t offset,
                         detail::HostType type) {
  require_inside("write", data.size(), offset, bytes());
  if (!data.empty()) state_->context->queue.write(state_->receive(data, offset, type), data);
}

void Buffer::read_bytes(std::span<std::byte> data, std::size_t offset) const {
  require_inside("read", data.size(), offset, bytes());
  if (data.empty()) return;
  state_->context->queue.read({*this, offset}, data);
  state_->context->queue.report_bad_index();
}

Transfer Buffer::start_write(std::span<const std::byte> data, std::size_t offset,
                             detail::HostType type) {
  require_inside("write_async", data.size(), offset, bytes());
  Transfer transfer;
  if (!data.empty())
    transfer.event_.reset(
        state_->context->transfers.write(state_->receive(data, offset, type), data).release());
  return transfer;
}

Transfer Buffer::start_read(std::span<std::byte> data, std::size_t offset) const {
  require_inside("read_async", data.size(), offset, bytes());
  Transfer transfer;
  if (!data.empty())
    transfer.event_.reset(state_->context->transfers.read({*this, offset}, data).release());
  return transfer;
}

std::shared_ptr<void> Buffer::map_bytes() {
  if (!state_) return nullptr;
  state_->context->queue.report_bad_index();
  return state_->context->transfers.map(mem(), bytes());
}

}  // namespace kernpick
