#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "runtime/queue.hpp"

namespace kernpick::detail {

// Keeps small trial buffers for the next trial. Allocating and freeing them would cost a check on a
// slice more than its kernels do. Any thread may call it.
class SpareBuffers {
 public:
  static constexpr std::size_t largest = 8 << 20;
  static constexpr std::size_t most_bytes = 64 << 20;

  explicit SpareBuffers(const Queue& queue) : queue_(queue) {}

  // It has at least `bytes`, and is spare again once its last pointer is gone.
  std::shared_ptr<const Workspace> take(std::size_t bytes);
  void drop_all();

 private:
  const Queue& queue_;
  std::mutex mutex_;
  std::multimap<std::size_t, std::shared_ptr<const Workspace>> by_size_;
  std::size_t kept_bytes_ = 0;
};

}  // namespace kernpick::detail
