// Intel's and AMD's matrix units: when they are offered, and what a bad driver costs.
#include "cache/fixture.hpp"
#include "drivers/described.hpp"
#include "drivers/machine.hpp"
#include "drivers/shim.hpp"
#include "runtime/compile.hpp"
#include "runtime/devices.hpp"

namespace kernpick::test {
namespace {

using detail::Atom;
using testing::Contains;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::Not;
using testing::StartsWith;

TEST(Atoms, FollowFromWhatTheDriverSays) {
  using namespace mock;
  const auto chip = [](const char* name) { return radeon_7900_xtx().with(CL_DEVICE_NAME, name); };
  const Machine machine{{arc_a770(), arc_b580(), ponte_vecchio(), meteor_lake(),
                         arc_a770_on_rusticl(), radeon_7900_xtx(), chip("gfx1170"),
                         chip("gfx90a:sramecc+:xnack-"), chip("gfx908"), ryzen_7000_graphics(),
                         radeon_7900_xtx_on_rusticl().with(CL_DEVICE_NAME, "gfx1100")}};
  std::vector<std::vector<Atom>> atoms;
  for (cl_device_id id : detail::find_devices().ids)
    atoms.push_back(
        detail::with_capabilities(detail::describe(id), detail::extensions_of(id)).atoms);
  EXPECT_THAT(atoms, testing::UnorderedElementsAre(
                         ElementsAre(Atom::dpas_of_8_lanes),
                         ElementsAre(Atom::dpas_of_16_lanes, Atom::dpas_with_2d_reads),
                         ElementsAre(Atom::dpas_of_16_lanes), IsEmpty(), IsEmpty(),
                         ElementsAre(Atom::rdna3_wmma), ElementsAre(Atom::rdna4_wmma),
                         ElementsAre(Atom::cdna_mfma), IsEmpty(), IsEmpty(), IsEmpty()));
}

class MatrixUnits : public Cached {
 protected:
  [[nodiscard]] Context context_on(const char* gpu, bool has_stand_ins,
                                   const Options& options = {}) const {
    const Context context{with_cache(options)};
    detail::Device& device = state_of(context).target.device;
    detail::Device described = described_gpus.at(gpu).device;
    described.name = device.name;
    described.driver = device.driver;
    described.subgroup_size = 0;
    described.has_stand_ins = has_stand_ins;
    device = described;
    script_times(context, [](std::size_t) { return 2ms; });
    return context;
  }

  // Of one small tile, with the edit in force.
  testing::AssertionResult is_right(const char* gpu, const char* candidate) {
    const Context context = context_on(gpu, true, {.cache = "off"});
    return solves(context, Fixed<Forward<Dense>>{context, dense, candidate},
                  example_of<Forward<Dense>>(dense), {.odd_offsets = false});
  }

  static constexpr Dense dense{
      .batch = 40, .inputs = 72, .outputs = 56, .type = DataType::bfloat16};
  std::string from, to;  // the edit that the driver makes to each source
  int edits = 0, probes = 0;

 private:
  shim::Replacing<clCreateProgramWithSource> compiler_{
      [this](cl_context context, cl_uint count, const char** texts, const size_t* lengths,
             cl_int* status) {
        std::string source = texts[0];
        probes += source.find("void probe(") != std::string::npos;
        if (const auto at = source.find(from); !from.empty() && at != std::string::npos) {
          source.replace(at, from.size(), to);
          ++edits;
        }
        const char* text = source.c_str();
        return clCreateProgramWithSource(context, count, &text, lengths, status);
      }};
};

// PoCL's compiler has none of their instructions.
TEST_F(MatrixUnits, AreDeclinedWhereTheProbeDoesNotBuild) {
  for (const auto& [gpu, family] : {std::pair{"rdna3", "wmma"}, {"arc_a", "dpas"}}) {
    const Context context = context_on(gpu, false);
    const Report report{.candidates = candidates<Forward<Dense>>(context, dense)};
    EXPECT_THAT(row_of(report, family).reason, HasSubstr("compiler lacks its instructions"));
    EXPECT_THAT(usable(report.candidates), Contains(StartsWith("gemm/")));
    const int asked = probes;
    EXPECT_THAT(usable(candidates<Backward<Dense>>(context, dense)),
                Not(Contains(StartsWith(family))));
    EXPECT_EQ(probes, asked);
  }
}

TEST_F(MatrixUnits, CostNoProbeInFloat32OrWhenSwitchedOff) {
  EXPECT_THAT(usable(candidates<Forward<Dense>>(context_on("rdna3", false), {40, 72, 56})),
              Contains(StartsWith("gemm/")));
  EXPECT_THAT(usable(candidates<Forward<Dense>>(
                  context_on("rdna3", false, {.disabled_families = {{"wmma"}}}), dense)),
              Contains(StartsWith("gemm/")));
  EXPECT_EQ(probes, 0);
}

TEST_F(MatrixUnits, HaveThePortableLoopBehindThemInTheList) {
  for (const char* gpu : {"rdna3", "rdna4", "cdna", "arc_a", "xe2"}) {
    const auto names = usable(candidates<Forward<Dense>>(context_on(gpu, true), dense));
    EXPECT_THAT(names.front(), testing::ContainsRegex("^(wmma|mfma|dpas)")) << gpu;
    EXPECT_THAT(names, Contains(StartsWith("gemm/"))) << gpu;
  }
}

TEST_F(MatrixUnits, WithAWrongLayoutCostOnlySpeed) {
  from = "? 2 * i + lane() / 16 :";
  to = "? i + lane() / 16 * 8 :";
  const Context context = context_on("rdna3", true);
  Auto<Forward<Dense>> layer{context, dense};
  EXPECT_TRUE(solves(context, layer, example_of<Forward<Dense>>(dense)));
  EXPECT_THAT(layer.report().selected, StartsWith("gemm/")) << layer.report();
  EXPECT_THAT(
      layer.report().candidates,
      Contains(testing::AllOf(testing::Field(&CandidateReport::name, StartsWith("wmma/")),
                              testing::Field(&CandidateReport::outcome, Outcome::rejected))));
}

TEST_F(MatrixUnits, StandInsCatchAWrongLayout) {
  const std::vector<std::array<const char*, 4>> faults{
      {"rdna4", "wmma/64x64-32x64", "lane() / 16 * ATOM_SUMS + i", "lane() / 16 + 2 * i"},
      {"cdna", "mfma/64x64-32x64", "piece_of(fragment, lane % 16, lane / 16)",
       "piece_of(fragment, lane / 4, lane % 4)"},
      {"arc_a", "dpas/64x64-16x32", "#define A_IN_ROWS true", "#define A_IN_ROWS false"},
      {"xe2", "dpas/64x64-16x64", "piece_of(b, lane, 0), piece_of(b, lane, 1)",
       "piece_of(b, lane, 1), piece_of(b, lane, 0)"},
      {"xe2", "dpas2d/64x64-32x32", "at + (int2)(0, ATOM_N)", "at + (int2)(ATOM_N, 0)"}};
  for (const auto& [gpu, candidate, right, wrong] : faults) {
    from = right, to = wrong, edits = 0;
    EXPECT_FALSE(is_right(gpu, candidate)) << wrong;
    EXPECT_EQ(edits, 1) << right;
  }
}

TEST_F(MatrixUnits, CopyATensorThatStartsInsideACacheLine) {
  const Context context = context_on("xe2", true);
  const auto example = example_of<Forward<Dense>>(dense);
  Fixed<Forward<Dense>> layer{context, dense, "dpas2d/64x64-32x32"};
  EXPECT_TRUE(solves(context, layer, example, {.odd_offsets = false}));
  EXPECT_TRUE(solves(context, layer, example, {.odd_offsets = false, .shift = 8}));
}

// PoCL would read the right numbers from anywhere, so only the stand-in's rules make this wrong.
TEST_F(MatrixUnits, TheStandInFor2dReadsRefusesAMisalignedBase) {
  const Context context = context_on("xe2", true);
  Fixed<Forward<Dense>> layer{context, dense, "dpas2d/64x64-32x32"};
  state_of(context).target.device.atoms = {Atom::dpas_of_16_lanes};  // the host no longer copies
  const auto example = example_of<Forward<Dense>>(dense);
  EXPECT_TRUE(solves(context, layer, example, {.odd_offsets = false}));
  EXPECT_FALSE(solves(context, layer, example, {.odd_offsets = false, .shift = 8}));
}

TEST(LargeRegisterFile, IsAskedForByTheProgramsThatNeedIt) {
  const Context context{quick()};
  std::vector<std::string> asked;
  const shim::Replacing<clBuildProgram> compiler{
      [&](cl_program, cl_uint, const cl_device_id*, const char* options, auto, void*) {
        asked.emplace_back(options);
        return CL_SUCCESS;
      }};
  cl_device_id device = context.device();
  for (const char* source : {"#define LARGE_REGISTER_FILE 1\n", "#define LARGE_REGISTER_FILE 0\n"})
    detail::compile(context.context(), {&device, 1}, source, "-w");
  EXPECT_THAT(asked, ElementsAre("-w -cl-intel-256-GRF-per-thread", "-w"));
}

}  // namespace
}  // namespace kernpick::test
