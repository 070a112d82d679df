#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "runtime/queue.hpp"

namespace kernpick::detail {

// The host's memory, lent to the device for one call. A device that shares it copies nothing.
class Lent {
 public:
  struct Piece {
    std::span<std::byte> bytes;
    bool is_written;
  };

  Lent(const Queue& queue, std::vector<Piece> pieces);
  Lent(const Lent&) = delete;
  Lent& operator=(const Lent&) = delete;
  ~Lent();

  // Where the device finds the start of one of the pieces.
  [[nodiscard]] Memory find(const std::byte* start) const;

  // Waits until what the device has written is on the host.
  void take_back() const;

 private:
  // OpenCL leaves buffers undefined that share host memory, so pieces that overlap have one.
  struct Region : Piece {
    Owned<cl_mem> buffer{};
  };

  const Queue& queue_;
  std::vector<Region> regions_;
};

}  // namespace kernpick::detail
