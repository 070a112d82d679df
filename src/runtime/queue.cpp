#include "runtime/queue.hpp"

#include <algorithm>
#include <bit>

namespace kernpick::detail::shared {
#include "strided/indices.h"
}

namespace kernpick::detail {
namespace {

Memory resolve(const Address& address, const Call& call, const Memory& scratch) {
  if (!address) return {};
  const Memory& base = address.slot == Address::scratch ? scratch : call.tensors[address.slot];
  return {base.mem, base.offset + address.offset * bytes_of(address.type)};
}

}  // namespace

QueueHandles retain_queue(cl_command_queue queue) {
  require_not_forked();
  watch_for_forks();
  if (queue == nullptr) refuse("Context::adopt: the queue is null");
  const auto properties =
      query<cl_command_queue_properties>(clGetCommandQueueInfo, queue, CL_QUEUE_PROPERTIES);
  if ((properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0) {
    refuse("Context::adopt: the queue is out-of-order, and an in-order one is needed");
  }
  cl_context context = context_of(queue);
  check(clRetainContext(context), "retaining the queue's context");
  Owned<cl_context> kept{context};
  check(clRetainCommandQueue(queue), "retaining the queue");
  return {std::move(kept), Owned<cl_command_queue>{queue}};
}

Queue::Queue(QueueHandles handles, Allocator allocator)
    : handles_(std::move(handles)), quirks_(quirks_of(handle())), allocator_(std::move(allocator)) {
  if (static_cast<bool>(allocator_.allocate) != static_cast<bool>(allocator_.release))
    refuse("Options::allocator has only one of allocate and release, and needs both");
}

// After a fork, the thread that holds the mutex may be gone.
std::unique_lock<std::mutex> Queue::lock() const {
  require_not_forked();
  return std::unique_lock{mutex_};
}

Owned<cl_mem> Queue::allocate(std::size_t bytes) const {
  return create_buffer(context(), quirks_.buffer_flags, bytes);
}

Workspace Queue::workspace(std::size_t bytes) const {
  require_not_forked();
  Workspace workspace{allocator_, context(), quirks_.buffer_flags, bytes};
  quirks_.require_addressable(workspace.at());
  return workspace;
}

Owned<cl_mem> Queue::wrap(std::span<std::byte> host, cl_mem_flags access) const {
  return create(fmt::format("wrapping {} bytes", host.size()), clCreateBuffer, context(),
                access | CL_MEM_USE_HOST_PTR, host.size(), host.data());
}

void Queue::clear(const Memory& memory, std::size_t bytes, float value) const {
  require_not_forked();
  const std::size_t pattern_bytes = (bytes | memory.offset) % sizeof value == 0 ? sizeof value : 1;
  check(clEnqueueFillBuffer(handle(), memory.mem, &value, pattern_bytes, memory.offset, bytes, 0,
                            nullptr, nullptr),
        "clearing a buffer");
}

void Queue::write(const Memory& to, std::span<const std::byte> data) const {
  require_not_forked();
  check_wait(clEnqueueWriteBuffer(handle(), to.mem, CL_TRUE, to.offset, data.size(), data.data(), 0,
                                  nullptr, nullptr),
             "writing a buffer", handle());
}

void Queue::read(const Memory& from, std::span<std::byte> data) const {
  require_not_forked();
  check_wait(clEnqueueReadBuffer(handle(), from.mem, CL_TRUE, from.offset, data.size(), data.data(),
                                 0, nullptr, nullptr),
             "reading a buffer", handle());
}

void Queue::finish() const {
  require_not_forked();
  check_wait(clFinish(handle()), "waiting for the queue", handle());
}

void Queue::drain() const noexcept { detail::drain(handle()); }

Memory Queue::place_for_bad_index() {
  if (!bad_index_) {
    Owned<cl_mem> place = allocate(sizeof(shared::BadIndex));
    clear(place.get(), sizeof(shared::BadIndex));
    bad_index_ = std::move(place);
  }
  may_have_bad_index_ = true;
  return bad_index_.get();
}

void Queue::report_bad_index() {
  if (!may_have_bad_index_) return;
  // Whoever has set it may still be enqueueing.
  if (const auto locked = lock(); !may_have_bad_index_.exchange(false)) return;
  shared::BadIndex found{};
  read(bad_index_.get(), std::as_writable_bytes(std::span{&found, 1}));
  if (found.size == 0) return;
  clear(bad_index_.get(), sizeof found);
  refuse("an earlier gather, scatter or embedding was given the index {} for an axis of size {}",
         std::bit_cast<Index>(std::uint64_t{found.high} << 32 | found.low), found.size);
}

void Queue::reserve_scratch(Index bytes) {
  const auto locked = lock();
  grow_scratch(bytes);
}

// OpenCL keeps the old buffer until the work that uses it is done.
void Queue::grow_scratch(Index bytes) {
  if (bytes <= scratch_bytes_) return;
  scratch_bytes_ = 0;
  scratch_.reset();
  Workspace grown = workspace(bytes);
  // A driver may find only at a new buffer's first use that it has no room.
  if (!has_allocator()) clear(grown.at(), float_bytes);
  scratch_ = std::move(grown);
  scratch_bytes_ = bytes;
}

void Queue::run(const LinkedPlan& linked, const Call& call,
                const std::optional<Memory>& own_scratch) {
  auto locked = lock();
  for (const Memory& tensor : call.tensors) quirks_.require_addressable(tensor);
  if (!own_scratch) grow_scratch(linked.plan.scratch_bytes());
  const Memory scratch = own_scratch.value_or(scratch_ ? scratch_->at() : Memory{});
  for (auto kernel = linked.kernels.begin(); const Step& step : linked.plan.steps()) {
    if (const auto* product = std::get_if<BlasProduct>(&step)) {
      start_blas();
      // CLBlast compiles at its first call. Others may go ahead, unless they share the scratch.
      if (own_scratch) locked.unlock();
      Blas::enqueue(handle(), *product, resolve(product->a.base, call, scratch),
                    resolve(product->b.base, call, scratch),
                    resolve(product->c.base, call, scratch));
      if (own_scratch) locked.lock();
    } else {
      enqueue(std::get<Launch>(step), *kernel, call, scratch);
    }
    ++kernel;
  }
  flush();
}

// A plan repeats a kernel when it cuts long work into pieces. A driver that held them back would
// join them into one job again, too long for its watchdog. A short plan is submitted whole.
void Queue::flush_before_repeat(cl_kernel kernel) {
  if (!quirks_.needs_flushes) return;
  if (std::ranges::count(unflushed_, kernel) > 0) flush();
  unflushed_.push_back(kernel);
}

void Queue::flush() {
  if (unflushed_.empty()) return;
  unflushed_.clear();
  check(clFlush(handle()), "starting the queue's work");
}

void Queue::start_blas() {
  // It builds for the queue's device alone.
  if (quirks_.build_devices.size() > 1)
    fail(ErrorCode::driver, "CLBlast cannot work in a context of several devices on this driver");
  if (!blas_) blas_.emplace();
  flush_before_repeat(nullptr);
}

void Queue::enqueue(const Launch& launch, cl_kernel kernel, const Call& call,
                    const Memory& scratch) {
  cl_uint position = launch.piece > 0 ? 1 : 0;
  const auto set = [&](std::size_t size, const void* value) {
    check(clSetKernelArg(kernel, position++, size, value), launch.kernel);
  };
  for (const Argument& argument : launch.arguments) {
    if (const auto* address = std::get_if<Address>(&argument)) {
      const Memory memory = address->slot == Address::bad_index ? place_for_bad_index()
                                                                : resolve(*address, call, scratch);
      const auto elements = static_cast<cl_long>(memory.offset / bytes_of(address->type));
      set(sizeof(cl_mem), &memory.mem);
      set(sizeof elements, &elements);
    } else if (const auto* scalar = std::get_if<CallScalar>(&argument)) {
      const std::uint32_t bits = scalar->bits(call.scalars[scalar->slot]);
      set(sizeof bits, &bits);
    } else {
      set(std::get<Bytes>(argument).size(), std::get<Bytes>(argument).data());
    }
  }
  const std::size_t local = launch.grid.group_size;
  for (Index first = 0; first < launch.grid.groups; first += launch.groups_at_once()) {
    flush_before_repeat(kernel);
    if (const cl_int index = int32(first); launch.piece > 0)
      check(clSetKernelArg(kernel, 0, sizeof index, &index), launch.kernel);
    const std::size_t global =
        std::min(launch.groups_at_once(), launch.grid.groups - first) * local;
    check(
        clEnqueueNDRangeKernel(handle(), kernel, 1, nullptr, &global, &local, 0, nullptr, nullptr),
        launch.kernel);
  }
}

std::size_t Queue::scratch_bytes() const {
  const auto locked = lock();
  return static_cast<std::size_t>(scratch_bytes_);
}

}  // namespace kernpick::detail
