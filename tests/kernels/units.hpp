// Intel's and AMD's matrix units, or stand-ins that run each atom's lane layout.
#pragma once

#include "drivers/described.hpp"
#include "kernels/examine.hpp"
#include "ops/operations.hpp"

namespace kernpick::test {

struct Units {
  const char* gpu;
  std::string family, full_tile;
  DataType type;

  [[nodiscard]] bool takes_patches() const { return family != "dpas2d"; }
};

inline const std::vector<Units> all_units{
    {"rdna3", "wmma", "128x128-32x64", DataType::bfloat16},
    {"rdna4", "wmma", "128x128-64x64", DataType::float16},
    {"cdna", "mfma", "128x128-64x64", DataType::bfloat16},
    {"cdna", "mfma", "128x128-64x64", DataType::float32},
    {"arc_a", "dpas", "128x128-16x32-256-registers", DataType::float16},
    {"xe2", "dpas", "128x128-16x64-256-registers", DataType::bfloat16},
    {"xe2", "dpas2d", "128x128-32x64-256-registers", DataType::bfloat16},
};

// Ragged each way, and with another reach along each axis.
inline Conv3d ragged_volumes(DataType type) {
  return {2,         20,        70, {5, 3, 6}, {3, 1, 2}, {1, 0, 1},
          {1, 1, 1}, {2, 1, 1}, 1,  true,      type,      Layout::nhwc};
}

class UnitsExaminer : public Examiner {
 protected:
  // With each kind of units in turn: the device's own, or on any other device, all as stand-ins.
  template <class Examine>
  static void for_each_kind(Examine examine) {
    detail::Device& device = target().device;
    if (device.is_cpu) GTEST_SKIP() << "the stand-ins are for a GPU's guise";
    const detail::Device real = device;
    const auto is_real = [&](const Units& units) {
      return real.atoms == described_gpus.at(units.gpu).device.atoms;
    };
    device.has_stand_ins = std::ranges::none_of(all_units, is_real);
    for (const Units& units : all_units) {
      if (!device.has_stand_ins && !is_real(units)) continue;
      SCOPED_TRACE(std::string{units.gpu} + ' ' + units.family);
      const detail::Device& described = described_gpus.at(units.gpu).device;
      device.atoms = described.atoms;
      if (device.has_stand_ins) {
        device.max_work_group = described.max_work_group;
        device.local_memory_bytes = described.local_memory_bytes;
      }
      target().disabled_families.clear();
      for (const std::string_view family : detail::family_names()) {
        if (family != units.family) target().disabled_families.emplace_back(family);
      }
      examine(units);
    }
  }
};

}  // namespace kernpick::test
