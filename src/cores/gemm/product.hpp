// The matrix core. An operation states its work as a Product of views; a MainLoop is a kernel
// for it, with its parameters.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "cores/gemm/patches.hpp"
#include "cores/reduce.hpp"
#include "cores/view.hpp"
#include "plan/family.hpp"

namespace kernpick::detail {

// c = epilogue(a * b) for `count` matrices: a is m x k, b is k x n.
struct Product {
  Index count = 1;
  View a, b, c;
  Epilogue epilogue{};
  Address a_row_sums{};         // if set, it receives these too: a bias gradient
  double allowed_error = 1e-5;  // rms, relative to a typical sum, unless the precision is TF32
  // If this is a shorter form of the product that was tuned: that one, whose programs it must use.
  const Product* tuned = nullptr;

  [[nodiscard]] Index m() const { return c.rows.size(); }
  [[nodiscard]] Index n() const { return c.columns.size(); }
  [[nodiscard]] Index k() const { return a.columns.size(); }
  [[nodiscard]] DataType type() const { return a.base.type; }  // of both operands
  [[nodiscard]] Destination destination() const { return {c, epilogue, count}; }
  [[nodiscard]] const Product& as_tuned() const { return tuned != nullptr ? *tuned : *this; }
  // Without a_row_sums.
  [[nodiscard]] Product transposed() const {
    return {count, b.transposed(), a.transposed(), c.transposed(), epilogue.transposed(),
            {},    allowed_error};
  }
};

struct MainLoop {
  std::string name;
  bool standard = true;
  std::function<void(Plan&, const Product&)> multiply;
  // It gains from a small `a` that is gathered first, as vectors down its columns.
  bool prefers_gathered_a = false;
  bool is_usual = false;      // a tiling of its own, rather than a variation on one
  std::string_view family{};  // set by best_loops
  // If it is set, the loop can pad images as it fetches them.
  std::function<void(Plan&, const BlockProduct&)> multiply_blocks{};
};

struct MainLoops {
  std::vector<MainLoop> list{};  // in order of promise
  std::string declined{};
};

using ListMainLoops = MainLoops (*)(const Product&, const Target&);

// Portable OpenCL C: the CPU loop on a CPU, else tiles in local memory.
MainLoops portable_loops(const Product& product, const Target& target);
// A CPU's for large products, which packs both operands first.
MainLoops packed_loops(const Product& product, const Target& target);
// NVIDIA's matrix units.
MainLoops mma_loops(const Product& product, const Target& target);
// Hopper's, with its tensor copy engine.
MainLoops wgmma_loops(const Product& product, const Target& target);
// AMD's, on RDNA and on CDNA.
MainLoops wmma_loops(const Product& product, const Target& target);
MainLoops mfma_loops(const Product& product, const Target& target);
// Intel's, through local memory or by 2D block reads.
MainLoops dpas_loops(const Product& product, const Target& target);
MainLoops dpas_2d_loops(const Product& product, const Target& target);

// Whether AMD's or Intel's take the type, in 16 bits.
bool runs_on_waves(DataType type, const Target& target);
// Whether any vendor's take the type in blocks. No other loop can then keep up.
bool runs_on_block_loops(DataType type, const Target& target);

// Intel's sub-groups.
MainLoops subgroup_loops(const Product& product, const Target& target);
MainLoops clblast_loops(const Product& product, const Target& target);
// Straight from memory, where a tile would be mostly padding: for many tiny matrices, and for a
// matrix and a few vectors.
MainLoops tiny_loops(const Product& given, const Target& target);
MainLoops gemv_loops(const Product& given, const Target& target);
// The same in whole vectors, as a batch of a few samples meets its weights.
MainLoops dots_loops(const Product& given, const Target& target);

// The convolutions that a loop takes. A pointwise one in NHWC is a product of plain matrices.
enum class Patching { none, pointwise, any };

struct MainLoopFamily {
  std::string_view name;
  ListMainLoops list;
  Patching patches;
  bool is_general;  // other families may run it
};

// Convolution, Dense, MatMul and Winograd all go through this table. The best guess is first.
inline constexpr auto main_loop_families = std::to_array<MainLoopFamily>({
    {"dots", dots_loops, Patching::none, false},
    {"gemv", gemv_loops, Patching::none, false},
    {"tiny", tiny_loops, Patching::none, false},
    {"wgmma", wgmma_loops, Patching::any, true},
    {"mma", mma_loops, Patching::any, true},
    {"wmma", wmma_loops, Patching::any, true},
    {"mfma", mfma_loops, Patching::any, true},
    {"dpas2d", dpas_2d_loops, Patching::pointwise, false},
    {"dpas", dpas_loops, Patching::any, true},
    {"subgroup", subgroup_loops, Patching::any, false},
    {"packed", packed_loops, Patching::none, false},
    {"gemm", portable_loops, Patching::any, true},
    {"clblast", clblast_loops, Patching::any, false},
});

// For a family that has a product inside it: the loops of the first general family that is allowed
// and takes the product, at this precision.
MainLoops best_loops(const Product& product, Target target, Precision precision);

// A candidate for each loop.
template <class Job, class Use>
CandidateList<Job> candidates_on(const MainLoops& loops, Use use) {
  CandidateList<Job> candidates{.declined = loops.declined};
  for (const MainLoop& loop : loops.list) {
    candidates.list.push_back({loop.name, loop.standard,
                               [loop, use](Plan& plan, const Job& job) { use(plan, job, loop); }});
  }
  return candidates;
}

}  // namespace kernpick::detail
