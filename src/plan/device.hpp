#pragma once

#include <algorithm>
#include <vector>

#include <kernpick/device.hpp>

#include "plan/basics.hpp"

namespace kernpick::detail {

// The bytes that a GPU moves in one instruction, if they are aligned.
inline constexpr Index widest_load = 16;
inline constexpr Index cache_line = 64;

// How much a work-item can keep in registers before the device's compiler spills.
enum class RegisterBudget { small, medium, large };

// A matrix instruction. Its shape and lane layout are in kernels/gemm/atom_*.cl.
enum class Atom {
  nvidia_tf32,
  nvidia_16_bits,
  hopper,
  avx512_bf16,
  rdna3_wmma,
  rdna4_wmma,
  cdna_mfma,
  dpas_of_8_lanes,
  dpas_of_16_lanes,
  dpas_with_2d_reads,
};

// A device's description and its capabilities. Planners go by these, and never by its vendor.
struct Device : DeviceInfo {
  Index cores = 0;  // of a CPU; or a GPU's blocks of about 128 lanes that share local memory
  RegisterBudget registers = RegisterBudget::medium;
  Index subgroup_size = 0;  // at which it has shuffles and block reads; 0 if it has none
  std::vector<Atom> atoms{};
  bool has_stand_ins = false;  // its atoms are plain OpenCL C, with which tests run their loops

  [[nodiscard]] bool has(Atom atom) const { return std::ranges::count(atoms, atom) > 0; }
  // In bytes. A tensor of 16-bit elements that starts elsewhere counts as misaligned.
  [[nodiscard]] Index alignment() const {
    return has(Atom::dpas_with_2d_reads) ? cache_line : widest_load;
  }
};

}  // namespace kernpick::detail
