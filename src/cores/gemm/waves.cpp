// The block loops on Intel's and AMD's matrix units, in which each wave keeps a rectangle of the
// tile. We cannot time them, so the standard tiles are those of the vendors' libraries, as far as
// they spill no register, and a thorough search has all that fit.
#include "cores/gemm/waves.hpp"

#include <algorithm>

#include "cores/gemm/blocks.hpp"
#include "cores/gemm/split.hpp"

namespace kernpick::detail {
namespace {

// A tile in blocks, and the rows that each of its waves has.
struct WaveTile {
  Index blocks_m, blocks_n, wave_m;

  bool operator==(const WaveTile&) const = default;
};

// A generation of matrix units, with one way to feed them.
struct MatrixUnits {
  Atom atom;
  std::string_view family;
  const char* kernel;  // in gemm/block_*.cl and gemm/probe_*.cl
  Index amd_generation;
  Index lanes;              // of a wave
  double cycles_per_block;  // for a core to multiply a pair in 16 bits, at best
  Index resident_threads;   // of standard tiles, on a core
  std::vector<WaveTile> standard;

  [[nodiscard]] bool is_amd() const { return amd_generation > 0; }
  [[nodiscard]] bool reads_surfaces() const { return atom == Atom::dpas_with_2d_reads; }
  [[nodiscard]] Index atom_columns() const { return std::min<Index>(lanes, 16); }
  [[nodiscard]] Define variant() const {
    return is_amd() ? Define{"GENERATION", amd_generation} : Define{"WAVE", lanes};
  }
};

const auto& all_units() {
  static const auto all = std::to_array<MatrixUnits>({
      {Atom::rdna3_wmma,
       "wmma",
       "amd",
       11,
       32,
       512,
       768,
       {{2, 2, 32}, {2, 1, 32}, {1, 2, 32}, {1, 1, 32}}},
      {Atom::rdna4_wmma,
       "wmma",
       "amd",
       12,
       32,
       256,
       512,
       {{2, 2, 64}, {2, 1, 32}, {1, 2, 32}, {1, 1, 32}}},
      {Atom::cdna_mfma,
       "mfma",
       "amd",
       9,
       64,
       256,
       512,
       {{2, 2, 64}, {2, 1, 64}, {1, 2, 64}, {1, 1, 32}}},
      {Atom::dpas_of_8_lanes,
       "dpas",
       "dpas",
       0,
       8,
       256,
       512,
       {{4, 4, 32}, {2, 2, 16}, {2, 1, 16}, {1, 2, 16}, {1, 1, 16}}},
      {Atom::dpas_of_16_lanes,
       "dpas",
       "dpas",
       0,
       16,
       256,
       512,
       {{4, 4, 32}, {2, 2, 16}, {2, 1, 16}, {1, 2, 16}, {1, 1, 16}}},
      {Atom::dpas_with_2d_reads,
       "dpas2d",
       "dpas_2d",
       0,
       16,
       256,
       512,
       {{4, 4, 32}, {2, 2, 32}, {2, 1, 32}, {1, 2, 32}, {1, 1, 32}}},
  });
  return all;
}

const MatrixUnits* units_of(const Device& device, std::string_view family) {
  const auto found = std::ranges::find_if(all_units(), [&](const MatrixUnits& units) {
    return units.family == family && device.has(units.atom);
  });
  return found != all_units().end() ? &*found : nullptr;
}

// A family that is switched off builds nothing, in case that is the reason.
bool has_compiler_for(const MatrixUnits& units, DataType type, const Target& target) {
  if (target.device.has_stand_ins || !target.allows(units.family)) return true;
  const Program probe{fmt::format("gemm/probe_{}.cl", units.kernel),
                      {units.variant(), {"STAND_IN", false}}};
  return target.builds(probe.storing({type}));
}

// What stage_loader.cl and the device ask of a tiling.
bool fits(const BlockTiling& tiling, const MatrixUnits& units, const Device& device) {
  constexpr Index most_threads = 512;  // with a large register file
  const auto [least, most] = std::minmax(tiling.blocks_m, tiling.blocks_n);
  const Index sums = tiling.wave_m * tiling.wave_n / units.lanes;
  if (tiling.threads > std::min(device.max_work_group, most_threads) ||
      tiling.wave_m > tiling.blocks_m * block_lines ||
      sums > (units.is_amd() || tiling.has_large_register_file ? 128 : 64))
    return false;
  const Index local_bytes = tiling.stages * (least + most) * shared::BLOCK_BYTES / 2;
  return units.reads_surfaces() ||
         (most * block_lines <= tiling.threads && tiling.threads <= 2 * least * block_lines &&
          local_bytes <= device.local_memory_bytes);
}

// Each kind of wave, in a tile that is yet to be set.
std::vector<BlockTiling> waves_of(const MatrixUnits& units) {
  const auto wave = [](Index rows, Index columns, Index stages, bool is_large) {
    return BlockTiling{0, 0, stages, 0, 1, rows, columns, is_large};
  };
  if (units.reads_surfaces())
    return {wave(32, 64, 0, true), wave(64, 32, 0, true), wave(32, 32, 0, true),
            wave(32, 32, 0, false)};
  std::vector<BlockTiling> waves;
  for (const Index stages : {2, 1}) {
    for (Index rows = 128; rows >= (units.is_amd() ? 16 : 8); rows /= 2) {
      if (!units.is_amd()) waves.push_back(wave(rows, 4 * units.atom_columns(), stages, true));
      waves.push_back(wave(rows, 4 * units.atom_columns(), stages, false));
    }
  }
  return waves;
}

std::vector<BlockTiling> tilings_of(const MatrixUnits& units, const Device& device) {
  std::vector<BlockTiling> tilings;
  for (BlockTiling tiling : waves_of(units)) {
    const bool is_usual = tiling.stages != 1 && tiling.wave_n == 4 * units.atom_columns() &&
                          tiling.has_large_register_file != units.is_amd();
    for (tiling.blocks_m = 4; tiling.blocks_m >= 1; tiling.blocks_m /= 2) {
      for (tiling.blocks_n = 4; tiling.blocks_n >= 1; tiling.blocks_n /= 2) {
        const Index results = tiling.blocks_m * tiling.blocks_n * block_lines * block_lines;
        tiling.threads = results / (tiling.wave_m * tiling.wave_n) * units.lanes;
        if (!fits(tiling, units, device)) continue;
        tiling.groups_per_core = std::clamp<Index>(units.resident_threads / tiling.threads, 1, 4);
        tiling.may_be_standard =
            is_usual &&
            std::ranges::count(units.standard,
                               WaveTile{tiling.blocks_m, tiling.blocks_n, tiling.wave_m}) > 0;
        tilings.push_back(tiling);
      }
    }
  }
  return tilings;
}

MainLoops loops_on(const MatrixUnits& units, const Product& product, const Target& target) {
  if (!has_compiler_for(units, product.type(), target))
    return {.declined = "the driver's compiler lacks its instructions"};
  const std::vector<BlockTiling> tilings = tilings_of(units, target.device);
  if (tilings.empty())
    return {.declined = "no tile fits the device's work-groups and local memory"};

  const auto defines = [&units](const BlockTiling& tiling,
                                const Device& device) -> std::vector<Define> {
    return {units.variant(),
            {"THREADS", tiling.threads},
            {"WAVE_M", tiling.wave_m},
            {"WAVE_N", tiling.wave_n},
            {"LARGE_REGISTER_FILE", tiling.has_large_register_file && !device.has_stand_ins}};
  };
  BlockKernel kernel{.file = fmt::format("gemm/block_{}.cl", units.kernel),
                     .defines = defines,
                     .is_persistent = false,
                     .cycles_per_block = units.cycles_per_block,
                     .standard_count = 2,
                     .transposes_floats = true,
                     // By the instructions that Intel's loader takes, and else by the cache.
                     .cycles_to_fetch_a_block = units.family == "dpas" ? 350.0 : 256.0};
  if (!is_narrow(product.type())) {
    kernel.cycles_per_block *= 4;
    kernel.most_steps = std::max<Index>(most_roundings(product) / block_depth(product.type()), 1);
  }
  if (units.reads_surfaces()) {
    kernel.fetching = Fetching::surfaces;
    // It would first transpose a in scratch.
    if (!product.a.is_row_major()) kernel.standard_count = 0;
  }
  return block_loops(product, target.device, kernel, tilings);
}

MainLoops loops_of(std::string_view family, const char* need, const Product& product,
                   const Target& target) {
  const MatrixUnits* units = units_of(target.device, family);
  if (units == nullptr) return {.declined = fmt::format("needs {}", need)};
  if (!is_narrow(product.type()) && units->atom != Atom::cdna_mfma)
    return {.declined = "takes only 16-bit types"};
  return loops_on(*units, product, target);
}

}  // namespace

MainLoops wmma_loops(const Product& product, const Target& target) {
  return loops_of("wmma", "the matrix units of AMD's RDNA 3 or 4", product, target);
}

MainLoops mfma_loops(const Product& product, const Target& target) {
  return loops_of("mfma", "the matrix units of AMD's CDNA 2 or later", product, target);
}

MainLoops dpas_loops(const Product& product, const Target& target) {
  return loops_of("dpas", "Intel's matrix units", product, target);
}

MainLoops dpas_2d_loops(const Product& product, const Target& target) {
  return loops_of("dpas2d", "Intel's matrix units and 2D block reads", product, target);
}

std::optional<WaveAtom> wave_atom_for(DataType type, const Target& target) {
  for (const MatrixUnits& units : all_units()) {
    if (is_narrow(type) && target.device.has(units.atom) && !units.reads_surfaces() &&
        target.allows(units.family) && has_compiler_for(units, type, target))
      return WaveAtom{units.family, units.kernel,         units.variant(),
                      units.lanes,  units.atom_columns(), units.is_amd()};
  }
  return std::nullopt;
}

bool runs_on_waves(DataType type, const Target& target) {
  return wave_atom_for(type, target).has_value();
}

}  // namespace kernpick::detail
