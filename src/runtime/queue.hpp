#pragma once

#include <atomic>
#include <cstddef>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "plan/call.hpp"
#include "runtime/blas.hpp"
#include "runtime/opencl.hpp"
#include "runtime/programs.hpp"
#include "runtime/quirks.hpp"
#include "runtime/workspace.hpp"

namespace kernpick::detail {

// One more reference to the caller's queue. Throws unless it is a valid in-order one.
QueueHandles retain_queue(cl_command_queue queue);

// Runs plans on an in-order queue, with shared scratch. It builds nothing. Any thread may call it.
class Queue {
 public:
  Queue(QueueHandles handles, Allocator allocator);

  [[nodiscard]] cl_command_queue handle() const { return handles_.queue.get(); }
  [[nodiscard]] cl_context context() const { return handles_.context.get(); }
  [[nodiscard]] const Quirks& quirks() const { return quirks_; }
  [[nodiscard]] bool has_allocator() const { return static_cast<bool>(allocator_.allocate); }

  [[nodiscard]] Owned<cl_mem> allocate(std::size_t bytes) const;
  [[nodiscard]] Workspace workspace(std::size_t bytes) const;
  [[nodiscard]] Owned<cl_mem> wrap(std::span<std::byte> host,
                                   cl_mem_flags access = CL_MEM_READ_WRITE) const;
  // A value other than 0 needs whole floats.
  void clear(const Memory& memory, std::size_t bytes, float value = 0) const;
  void write(const Memory& to, std::span<const std::byte> data) const;
  void read(const Memory& from, std::span<std::byte> data) const;
  void finish() const;
  void drain() const noexcept;  // the same, for destructors

  // Throws if a kernel has met an index out of range since the last time. It waits for the queue,
  // unless no kernel could have.
  void report_bad_index();

  void reserve_scratch(Index bytes);
  [[nodiscard]] std::size_t scratch_bytes() const;

  // Enqueues the plan's steps, on the shared scratch unless another is given, and has the device
  // start on them. It does not wait.
  void run(const LinkedPlan& linked, const Call& call,
           const std::optional<Memory>& own_scratch = {});

 private:
  [[nodiscard]] std::unique_lock<std::mutex> lock() const;
  void grow_scratch(Index bytes);
  void enqueue(const Launch& launch, cl_kernel kernel, const Call& call, const Memory& scratch);
  Memory place_for_bad_index();
  void start_blas();
  void flush_before_repeat(cl_kernel kernel);
  void flush();

  QueueHandles handles_;
  Quirks quirks_;
  mutable std::mutex mutex_;
  std::optional<Blas> blas_;
  Allocator allocator_;
  std::optional<Workspace> scratch_;
  Index scratch_bytes_ = 0;
  Owned<cl_mem> bad_index_;
  std::atomic<bool> may_have_bad_index_ = false;
  std::vector<cl_kernel> unflushed_;  // null stands for CLBlast's
};

}  // namespace kernpick::detail
