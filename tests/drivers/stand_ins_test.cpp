// An NVIDIA card whose driver cannot build the matrix units' main loop, as before PTX 7.5.
#include "cache/fixture.hpp"
#include "drivers/described.hpp"
#include "drivers/shim.hpp"

namespace kernpick::test {
namespace {

using testing::StartsWith;

class WithoutMatrixUnits : public Cached {
 protected:
  [[nodiscard]] Context old_driver(const Options& options = {}) const {
    const Context context{with_cache(options)};
    detail::Target& target = state_of(context).target;
    detail::Device described = described_gpus.at("nvidia").device;
    described.name = target.device.name;
    described.driver = target.device.driver;
    target.device = described;
    script_times(context, [](std::size_t) { return 2ms; });
    return context;
  }

  static constexpr Dense dense{.batch = 70, .inputs = 130, .outputs = 50};

 private:
  shim::Replacing<clCreateProgramWithSource> compiler_{[](cl_context context, cl_uint count,
                                                          const char** texts, const size_t* lengths,
                                                          cl_int* status) {
    const char* refused = "#error Feature 'ignore-src' requires PTX ISA .version 7.5 or later";
    const bool uses_units = std::string_view{texts[0]}.find("mma.sync") != std::string::npos;
    return clCreateProgramWithSource(context, count, uses_units ? &refused : texts, lengths,
                                     status);
  }};
};

TEST_F(WithoutMatrixUnits, APortableLoopStepsInAndIsKept) {
  for (const bool is_stored : {false, true}) {
    const Context context = old_driver();
    Auto<Forward<Dense>> layer{context, dense};
    EXPECT_TRUE(solves(context, layer, example_of<Forward<Dense>>(dense)));
    EXPECT_THAT(layer.report().selected, StartsWith("gemm/")) << layer.report();
    EXPECT_EQ(layer.report().from_cache, is_stored);
  }
}

TEST_F(WithoutMatrixUnits, TheBestGuessIsAPortableLoop) {
  const Report report =
      tune(old_driver({.search = Search::none}), Problem::of<Forward<Dense>>(dense));
  EXPECT_THAT(report.selected, StartsWith("gemm/")) << report;
}

TEST_F(WithoutMatrixUnits, WinogradRunsOnAPortableLoop) {
  const std::vector<std::string> others{"direct", "single"};
  const Context context = old_driver({.zero_time = std::nullopt, .disabled_families = others});
  const Conv2d conv{
      .batch = 2, .in_channels = 32, .out_channels = 32, .input = 16, .filter = 3, .padding = 1};
  Auto<Forward<Conv2d>> layer{context, conv};
  EXPECT_TRUE(solves(context, layer, example_of<Forward<Conv2d>>(conv)));
  EXPECT_THAT(layer.report().selected, testing::MatchesRegex("winograd/.*@gemm")) << layer.report();
  EXPECT_TRUE(tune(old_driver({.disabled_families = others}), Problem::of<Forward<Conv2d>>(conv))
                  .from_cache);
}

}  // namespace
}  // namespace kernpick::test
