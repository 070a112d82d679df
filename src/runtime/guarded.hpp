#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "plan/conditions.hpp"
#include "plan/task.hpp"
#include "runtime/runtime.hpp"

namespace kernpick::detail::shared {
#include "lib/trial.h"
}

namespace kernpick::detail {

// What a guarded tensor holds before a run.
using shared::Contents;

// A plan of one kernel that does nothing: the yardstick of the zero-time rule. Its program also
// fills and inspects tensors of the type.
Plan empty_plan(const Target& target, DataType type = DataType::float32);

// Throws device_lost unless a kernel that is launched now has its effect.
void require_kernels_run(Runtime& runtime);

// A trial's buffer: a tensor between two guard zones, filled and inspected on the device.
class Guarded {
 public:
  static Index bytes_for(Index capacity, DataType type);

  Guarded(Runtime& runtime, Index capacity, DataType type = DataType::float32);

  // Places the tensor, and fills it and the guard zones.
  void fill(const Tensor& tensor, Conditions::Offsets offsets, Contents contents,
            std::uint32_t seed);

  struct Inspection {
    const Guarded* actual;
    const Guarded* expected = nullptr;
  };

  // The first thing that is amiss, if any: in the guard zones; in a tensor that is only read; or in
  // a result, compared with `expected` if that is given. It waits once for them all. Throws if an
  // inspection or the reference did not run.
  [[nodiscard]] static std::optional<std::string> inspect(Runtime& runtime,
                                                          const std::vector<Inspection>& all);

  [[nodiscard]] Memory memory() const;
  [[nodiscard]] Index capacity() const { return capacity_; }

 private:
  [[nodiscard]] Grid grid() const;
  void start_inspection(const Guarded* expected, std::uint32_t serial, Memory findings) const;
  [[nodiscard]] std::optional<std::string> fault_in(const shared::Findings& found,
                                                    const Guarded* expected) const;
  [[nodiscard]] std::string element(Index index) const;

  Runtime* runtime_;
  Index capacity_;
  std::shared_ptr<const Workspace> buffer_;
  Tensor tensor_{};
  shared::Zone zone_{};
};

}  // namespace kernpick::detail
