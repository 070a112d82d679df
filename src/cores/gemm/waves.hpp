// AMD's and Intel's matrix instructions, for kernels other than the block loops.
#pragma once

#include <optional>
#include <string_view>

#include "plan/plan.hpp"

namespace kernpick::detail {

struct WaveAtom {
  std::string_view family;
  const char* kernel;  // "amd" or "dpas"
  Define variant;
  Index lanes, columns;
  bool is_amd;
};

// The one that takes the type in 16 bits from local memory, if the device and its compiler have it.
std::optional<WaveAtom> wave_atom_for(DataType type, const Target& target);

}  // namespace kernpick::detail
