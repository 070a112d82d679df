#include "runtime/spare_buffers.hpp"

#include <bit>

namespace kernpick::detail {

std::shared_ptr<const Workspace> SpareBuffers::take(std::size_t bytes) {
  const auto allocate = [&](std::size_t size) {
    return std::make_shared<const Workspace>(queue_.workspace(size));
  };
  // A caller's allocator is a pool already, and is promised its memory back.
  if (bytes > largest || queue_.has_allocator()) return allocate(bytes);

  const std::size_t size = std::bit_ceil(bytes);
  const std::scoped_lock lock{mutex_};
  for (auto [kept, end] = by_size_.equal_range(size); kept != end; ++kept) {
    if (kept->second.use_count() == 1) return kept->second;
  }
  if (kept_bytes_ + size > most_bytes) {
    by_size_.clear();  // the sizes in demand have changed
    kept_bytes_ = 0;
  }
  kept_bytes_ += size;
  return by_size_.emplace(size, allocate(size))->second;
}

void SpareBuffers::drop_all() {
  const std::scoped_lock lock{mutex_};
  by_size_.clear();
  kept_bytes_ = 0;
}

}  // namespace kernpick::detail
